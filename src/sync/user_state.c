#include "sync/user_state.h"

#include "workspace/repository.h"
#include "workspace/store/refs.h"

#include <unistd.h>

/* Whether the branch `ref` was made after the run began, from `head` or a commit on top of it. */
static bool is_new_branch(const Git *git, const Record *record, const char *ref, const char *head)
{
    g_autofree char *log =
        git_line(git, GIT_ARGS("log", "-g", "--date=unix", "--format=%H %gd", ref, "--"), NULL);
    const char *first = log ? strrchr(log, '\n') : NULL;
    first = first ? first + 1 : log;
    const char *time = first ? strrchr(first, '{') : NULL;
    g_autoptr(GDateTime) started = g_date_time_new_from_iso8601(record->started, NULL);
    g_autofree char *from = time ? g_strndup(first, strcspn(first, " ")) : NULL;
    return from && head && started &&
           g_ascii_strtoll(time + 1, NULL, 10) >= g_date_time_to_unix(started) &&
           git_run_fds(git, GIT_ARGS("merge-base", "--is-ancestor", head, from), -1, -1, NULL,
                       NULL);
}

static bool follow_branch(const Git *git, Record *record, bool accepts, GError **error)
{
    RunSync *sync = &record->sync;
    g_autofree char *ref = git_line(git, GIT_ARGS("symbolic-ref", "-q", "HEAD"), NULL);
    g_autofree char *head = git_line(git, GIT_ARGS("rev-parse", "-q", "--verify", "HEAD"), NULL);
    const char *branch = ref && g_str_has_prefix(ref, REFS_HEADS) ? ref + strlen(REFS_HEADS) : NULL;
    const char *last_head = sync->head ?: record->repository.head;
    const char *last_branch = sync->head ? sync->branch : record->repository.branch;
    if (!accepts && g_strcmp0(branch, last_branch) != 0 && g_strcmp0(head, last_head) != 0 &&
        !(branch && is_new_branch(git, record, ref, last_head)))
        return fail(error,
                    "your work tree is on %s, and the run is on %s; switch back, or to go on from "
                    "here: postern sync --force %s",
                    branch ?: "a detached HEAD", last_branch ?: "a detached HEAD", record->id);
    codec_set_text(&sync->head, head);
    codec_set_text(&sync->branch, branch);
    return true;
}

/* A stash from before the first apply has none of the run's edits. */
static bool follow_stashes(const Git *git, Record *record, bool accepts, GError **error)
{
    g_autofree char *text =
        git_line(git, GIT_ARGS("rev-list", "-g", "--count", "refs/stash", "--"), NULL);
    json_int_t count = g_ascii_strtoll(text ?: "0", NULL, 10), before = record->sync.stashes;
    if (!accepts && record->applied_tip && before != CODEC_UNSET && count > before)
        return fail(
            error,
            "you have made a stash, which may hold the run's edits; pop it, or to go on from "
            "here: postern sync --force %s",
            record->id);
    record->sync.stashes = count;
    return true;
}

bool user_state_follow(Record *record, bool accepts, GError **error)
{
    Git git = repository_git(record->repository.path);
    return follow_branch(&git, record, accepts, error) &&
           follow_stashes(&git, record, accepts, error);
}

bool user_state_check_still(const char *git_dir, GError **error)
{
    for (const char *const *name =
             GIT_ARGS("index.lock", "rebase-merge", "rebase-apply", "MERGE_AUTOSTASH");
         *name; name++) {
        g_autofree char *path = g_build_filename(git_dir, *name, NULL);
        if (access(path, F_OK) == 0)
            return fail(error, "git is changing your work tree, since %s exists", path);
    }
    return true;
}
