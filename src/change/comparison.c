#include "change/comparison.h"

#include "base/fd.h"
#include "change/commits/selection.h"
#include "gate/client.h"
#include "model/record_facts.h"
#include "state/cleanup.h"
#include "workspace/git/bare.h"
#include "workspace/location.h"

#include <fcntl.h>

static const char *last_commit(const ComparedRun *run)
{
    return run->record->tip ?: run->record->repository.base;
}

bool compared_run_open(const char *state, const Record *record, ComparedRun *compared,
                       GError **error)
{
    const char *id = record->id, *store = record->repository.store;
    compared->record = record;
    if (!record->repository.path)
        return fail(error, "run %s had no repository, so there are no files to compare", id);
    if (record_is_unsettled(record))
        return fail(error, "run %s is still going", id);
    if (!record->tip && !gate_changes_are_none(record->changes))
        return fail(error, "run %s has no change set; see `postern show %s`", id, id);
    if (!store || access(store, F_OK) < 0 ||
        !git_is_object_id(span_of(last_commit(compared) ?: "")))
        return fail(error, "the files that run %s started from are no longer in the cache", id);
    g_autofree char *pack = state_run_path(state, id, RUN_PACK);
    return !record->tip || (compared->pack_fd = open(pack, O_RDONLY | O_CLOEXEC)) >= 0 ||
           fail_errno(error, "cannot open %s", pack);
}

void compared_run_close(ComparedRun *compared)
{
    close_fd(&compared->pack_fd);
}

static bool add_pack(const Git *git, const ComparedRun *run, GError **error)
{
    return run->pack_fd < 0 ||
           git_run_fds(git, GIT_ARGS("index-pack", "--stdin"), run->pack_fd, -1, NULL, error);
}

static bool list_files(const Git *git, const char *from, const char *to,
                       const char *const *selection, json_t *files, GError **error)
{
    g_autoptr(GString) list =
        git_run(git, GIT_ARGS("diff-tree", "-r", "-z", "--name-status", from, to), span_of(""),
                NULL, error);
    if (!list)
        return false;
    Span rest = span_of_string(list), status, path;
    while (span_take(&rest, '\0', &status) && span_take(&rest, '\0', &path))
        if (selection_has(selection, path.data))
            json_array_append_new(files, json_pack("{s:o, s:s}", "path", json_text(path.data),
                                                   "status", status.data));
    return true;
}

bool comparison_write(const char *state, const ComparedRun *from, const ComparedRun *to,
                      DiffFormat format, const char *const *paths, int out_fd, json_t *files,
                      GError **error)
{
    const RunRepository *described = &to->record->repository;
    const char *first = last_commit(from), *second = last_commit(to);
    if (strlen(first) != strlen(second))
        return fail(error, "the runs' repositories name their objects with different hashes");
    g_autofree char *root = paths ? location_find(described, NULL) : NULL;
    g_auto(GStrv) parsed = paths ? selection_parse(root ?: described->path, paths, error) : NULL;
    g_autoptr(Scratch) scratch = !paths || parsed ? scratch_create(state, error) : NULL;
    if (!scratch)
        return false;
    const char *const *selection = (const char *const *)parsed;
    g_autofree char *git_dir = scratch_path(scratch, "comparison.git");
    Git git = {.cwd = scratch->path, .git_dir = git_dir};
    BareSpec spec = {.sha256 = strlen(first) == ID_TEXT_SIZE - 1,
                     .config = "[core]\n\tbare = true\n\tfsync = none\n",
                     .borrow = GIT_ARGS(from->record->repository.store, described->store)};
    bool is_done = bare_create(BARE_DIR(git_dir), &spec, error) && add_pack(&git, from, error) &&
                   add_pack(&git, to, error) &&
                   diff_write(&git, first, second, format, selection, out_fd, error) &&
                   (!files || list_files(&git, first, second, selection, files, error));
    cleanup_scratch(scratch, NULL, NULL, NULL);
    return is_done;
}
