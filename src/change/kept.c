#include "change/kept.h"

#include "base/fd.h"
#include "base/text.h"
#include "base/units.h"
#include "change/judgement.h"
#include "credentials/run_secrets.h"
#include "gate/client.h"
#include "state/output_log.h"
#include "state/record_file.h"
#include "workspace/capture.h"
#include "workspace/kept_files.h"

#include <fcntl.h>

enum {
    NOT_KEPT_LISTED_MAX = 200
};

typedef struct {
    const GPtrArray *secrets;
    Record *record;
} Lists;

static char *shown_text(const GPtrArray *secrets, const char *name)
{
    /* Secrets are hidden before the name is cut, since a part of one would not be recognised. */
    g_autofree char *clean = output_log_redact(secrets, name);
    g_autofree char *bounded = g_strndup(clean, GATE_SHOWN_BYTES);
    return g_utf8_make_valid(bounded, -1);
}

static json_t *shown(const GPtrArray *secrets, const char *name)
{
    g_autofree char *text = shown_text(secrets, name);
    return json_string(text);
}

static json_t *describe_flaw(const CapturedLine *flaw, const GPtrArray *secrets)
{
    static const char form[] = "{s:s, s:o?, s:n, s:o}";
    if (flaw->code == CAPTURE_LINE_HALFWAY) {
        g_autofree char *text = g_strdup_printf("the run stopped halfway through a git %.11s, so "
                                                "its files may be only partly updated",
                                                flaw->name);
        return json_pack(form, "code", "unsupported_change", "path", NULL, "line", "message",
                         shown(secrets, text));
    }
    g_autofree char *one = units_format_size(CAPTURE_FILE_BYTES_MAX);
    g_autofree char *all = units_format_size(CAPTURE_BYTES_MAX);
    bool is_large = flaw->code == CAPTURE_LINE_LARGE;
    return json_pack(
        form, "code", is_large ? "diff_too_large" : "unsupported_change", "path",
        shown(secrets, flaw->name), "line", "message",
        is_large
            ? json_sprintf("left out of the change, which holds at most %s in a file and %s in all",
                           one, all)
            : json_string("git would not carry these bytes over exactly, because .gitattributes "
                          "converts the file"));
}

json_t *kept_describe_flaws(const CapturedResult *result, const GPtrArray *secrets)
{
    json_t *findings = result->flaws->len ? json_array() : NULL;
    for (guint i = 0; i < MIN(result->flaws->len, (guint)GATE_FINDINGS_PER_CODE); i++)
        json_array_append_new(
            findings, describe_flaw(&g_array_index(result->flaws, CapturedLine, i), secrets));
    return findings;
}

static const RunResult *find_commits(const GPtrArray *kept, const char *name)
{
    for (guint i = 0; i < kept->len; i++) {
        const RunResult *result = kept->pdata[i];
        if (result->tip && g_str_equal(result->name, name))
            return result;
    }
    return NULL;
}

/* A branch and a worktree often have the same name. The second is then listed as KIND/NAME. */
static void list_result(Lists *lists, const CapturedResult *captured)
{
    g_autofree char *name = shown_text(lists->secrets, captured->name);
    bool is_taken = find_commits(lists->record->kept, name) != NULL;
    RunResult *result = codec_append(&run_result_codec, lists->record->kept);
    *result = (RunResult){g_strdup(captured->kind),
                          is_taken ? g_strconcat(captured->kind, "/", name, NULL) : g_strdup(name),
                          g_strdup(captured->tip), captured->is_leftover,
                          kept_describe_flaws(captured, lists->secrets)};
}

static void list_file(void *data, const char *kind, const char *path, const char *why)
{
    const Lists *lists = data;
    Record *record = lists->record;
    if (!why) {
        RunResult *result = codec_append(&run_result_codec, record->kept);
        *result = (RunResult){g_strdup(kind), shown_text(lists->secrets, path)};
    } else if (record->not_kept->len < NOT_KEPT_LISTED_MAX) {
        g_autofree char *name = shown_text(lists->secrets, path),
                        *reason = shown_text(lists->secrets, why);
        omissions_add(record->not_kept, name, reason);
    } else {
        record->not_kept_omitted++;
    }
}

static bool store_pack(const char *from, const char *to, bool is_wanted, GError **error)
{
    if (!is_wanted)
        return unlink(to) == 0 || errno == ENOENT || fail_errno(error, "cannot remove %s", to);
    AUTO_CLOSE int fd = open(from, O_RDONLY | O_CLOEXEC);
    return (fd >= 0 && fsync(fd) == 0 && rename(from, to) == 0) ||
           fail_errno(error, "cannot write %s", to);
}

static void swap_lists(GPtrArray **a, GPtrArray **b)
{
    GPtrArray *first = *a;
    *a = *b;
    *b = first;
}

bool kept_store(const char *state, const Workspace *workspace, const Captured *captured,
                const char *pack_path, const GPtrArray *secrets, Record *record, GError **error)
{
    const char *id = record->id;
    g_autoptr(Record) listed = record_new(id);
    Lists lists = {secrets, listed};
    for (guint i = 0; i < captured->others->len; i++)
        if (g_array_index(captured->others, CapturedResult, i).tip)
            list_result(&lists, &g_array_index(captured->others, CapturedResult, i));
    listed->left_behind = listed->kept->len;
    for (guint i = 0; i < captured->not_kept->len; i++) {
        const CapturedLine *line = &g_array_index(captured->not_kept, CapturedLine, i);
        list_file(&lists, NULL, line->name, line->value);
    }
    g_autofree char *pack = state_run_path(state, id, RUN_KEPT_PACK);
    g_autofree char *files = state_run_path(state, id, RUN_KEPT_FILES);
    if (!store_pack(pack_path, pack, listed->left_behind > 0, error) ||
        !kept_files_store(workspace, captured->files, files, list_file, &lists, error))
        return false;
    swap_lists(&record->kept, &listed->kept);
    swap_lists(&record->not_kept, &listed->not_kept);
    record->left_behind = listed->left_behind;
    record->not_kept_omitted = listed->not_kept_omitted;
    return true;
}

void kept_list_as_not_kept(Record *record)
{
    for (guint i = 0; i < record->kept->len; i++) {
        omissions_add(record->not_kept, ((RunResult *)record->kept->pdata[i])->name,
                      KEPT_WHY_SERVER);
        /* These go ahead of the older entries, which are mostly caches and matter less. */
        g_ptr_array_insert(record->not_kept, (gint)i,
                           g_ptr_array_steal_index(record->not_kept, record->not_kept->len - 1));
    }
    codec_remove(&run_result_codec, record->kept, 0, G_MAXUINT);
}

static void explain_unknown(const Record *record, const char *name, GError **error)
{
    const char *id = record->id;
    g_autoptr(GString) names = g_string_new("");
    for (guint i = 0; i < record->kept->len; i++) {
        const RunResult *result = record->kept->pdata[i];
        if (result->tip)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "; it has ", result->name);
    }
    g_autofree char *safe = text_safe(names->str, TEXT_ONE_LINE);
    if (g_strcmp0(record->change_of.name, name) == 0)
        error_set(error, "%s is the change of run %s; leave out --ref", name, id);
    else
        error_set(error, "run %s kept no branch, stash or worktree called %s%s", id, name, safe);
}

Record *kept_judge(const char *state, const Record *record, const char *name,
                   const Scratch *scratch, char **pack_path, GError **error)
{
    const char *id = record->id;
    const RunResult *result = find_commits(record->kept, name);
    if (!result) {
        explain_unknown(record, name, error);
        return NULL;
    }
    g_autofree char *untrusted = state_run_path(state, id, RUN_KEPT_PACK);
    AUTO_CLOSE int pack_fd = open(untrusted, O_RDONLY | O_CLOEXEC);
    g_autoptr(GPtrArray) secrets = NULL;
    if ((pack_fd < 0 && !fail_errno(error, "cannot open %s", untrusted)) ||
        !run_secrets_load(state, record, &secrets, error))
        return NULL;
    bool is_applied = record->applied && record_verdict(record) == GATE_PASS;
    g_autofree char *applied_pack = state_run_path(state, id, RUN_PACK);
    g_autofree char *dir = scratch_path(scratch, "judgement");
    *pack_path = scratch_path(scratch, RUN_KEPT_PACK);
    Record *judged = record_new(id);
    judgement_make(&(Judgement){state, record, result, true, pack_fd, *pack_path, dir, secrets,
                                .applied_tip = is_applied ? record->tip : NULL,
                                .applied_pack_path = applied_pack},
                   judged);
    return judged;
}
