#include "change/kept.h"

#include "base/fd.h"
#include "base/text.h"
#include "base/units.h"
#include "change/verdict.h"
#include "credentials/run_secrets.h"
#include "gate/client.h"
#include "state/output_log.h"
#include "state/record.h"
#include "workspace/capture.h"
#include "workspace/kept_files.h"

#include <fcntl.h>

enum {
    NOT_KEPT_LISTED_MAX = 200
};

typedef struct {
    const GPtrArray *secrets;
    json_t *kept;
    json_t *not_kept;
    json_int_t omitted;
} Lists;

static json_t *shown(const GPtrArray *secrets, const char *name)
{
    /* Cut afterwards: the first part of a secret would no longer be recognised. */
    g_autofree char *clean = output_log_redact(secrets, name);
    g_autofree char *bounded = g_strndup(clean, GATE_SHOWN_BYTES);
    return json_text(bounded);
}

static json_t *describe_flaw(const CapturedLine *flaw, const GPtrArray *secrets)
{
    static const char form[] = "{s:s, s:o?, s:n, s:o}";
    if (g_str_equal(flaw->type, "halfway")) {
        g_autofree char *text = g_strdup_printf("the run stopped halfway through a git %.11s, so "
                                                "its files may be in any state between",
                                                flaw->name);
        return json_pack(form, "code", "unsupported_change", "path", NULL, "line", "message",
                         shown(secrets, text));
    }
    g_autofree char *one = units_format_size(CAPTURE_FILE_BYTES_MAX);
    g_autofree char *all = units_format_size(CAPTURE_BYTES_MAX);
    bool is_large = g_str_equal(flaw->type, "large");
    return json_pack(
        form, "code", is_large ? "diff_too_large" : "unsupported_change", "path",
        shown(secrets, flaw->name), "line", "message",
        is_large
            ? json_sprintf("left out of the change, which holds at most %s in a file and %s in all",
                           one, all)
            : json_string("git would not carry these bytes over exactly, because .gitattributes "
                          "converts the file"));
}

json_t *kept_describe_result(const CapturedResult *result, const GPtrArray *secrets)
{
    json_t *findings = result->flaws->len ? json_array() : NULL;
    for (guint i = 0; i < MIN(result->flaws->len, (guint)GATE_FINDINGS_PER_CODE); i++)
        json_array_append_new(
            findings, describe_flaw(&g_array_index(result->flaws, CapturedLine, i), secrets));
    return json_pack("{s:s*, s:b, s:o*}", "tip", result->tip, "leftover", result->is_leftover,
                     "findings", findings);
}

static const json_t *find_commits(const json_t *kept, const char *name)
{
    for (size_t i = 0; i < json_array_size(kept); i++)
        if (json_get_string(json_array_get(kept, i), "tip") &&
            json_member_is(json_array_get(kept, i), "name", name))
            return json_array_get(kept, i);
    return NULL;
}

/* A branch and a work tree often have one name. */
static void list_result(Lists *lists, const CapturedResult *result)
{
    json_t *name = shown(lists->secrets, result->name);
    if (find_commits(lists->kept, json_string_value(name))) {
        g_autoptr(json_t) taken = name;
        name = json_sprintf("%s/%s", result->kind, json_string_value(taken));
    }
    json_t *item = json_pack("{s:s, s:o}", "kind", result->kind, "name", name);
    json_object_update_new(item, kept_describe_result(result, lists->secrets));
    json_array_append_new(lists->kept, item);
}

static void list_file(void *data, const char *kind, const char *path, const char *why)
{
    Lists *lists = data;
    if (!why)
        json_array_append_new(lists->kept, json_pack("{s:s, s:o}", "kind", kind, "name",
                                                     shown(lists->secrets, path)));
    else if (json_array_size(lists->not_kept) < NOT_KEPT_LISTED_MAX)
        json_array_append_new(lists->not_kept,
                              json_pack("{s:o, s:o}", "name", shown(lists->secrets, path), "reason",
                                        shown(lists->secrets, why)));
    else
        lists->omitted++;
}

static bool store_pack(const char *from, const char *to, bool is_wanted, GError **error)
{
    if (!is_wanted)
        return unlink(to) == 0 || errno == ENOENT || fail_errno(error, "cannot remove %s", to);
    AUTO_CLOSE int fd = open(from, O_RDONLY | O_CLOEXEC);
    return (fd >= 0 && fsync(fd) == 0 && rename(from, to) == 0) ||
           fail_errno(error, "cannot write %s", to);
}

static void set_unless_empty(json_t *record, const char *key, json_t *value, bool is_empty)
{
    if (is_empty)
        json_object_del(record, key);
    else
        json_object_set(record, key, value);
}

bool kept_store(const char *state, const Workspace *workspace, const Captured *captured,
                const char *pack_path, const GPtrArray *secrets, json_t *record, GError **error)
{
    const char *id = json_get_string(record, "id");
    g_autoptr(json_t) kept = json_array(), not_kept = json_array();
    Lists lists = {secrets, kept, not_kept};
    for (guint i = 0; i < captured->others->len; i++)
        if (g_array_index(captured->others, CapturedResult, i).tip)
            list_result(&lists, &g_array_index(captured->others, CapturedResult, i));
    size_t commit_count = json_array_size(kept);
    for (guint i = 0; i < captured->not_kept->len; i++) {
        const CapturedLine *line = &g_array_index(captured->not_kept, CapturedLine, i);
        list_file(&lists, NULL, line->name, line->value);
    }
    g_autofree char *pack = state_run_path(state, id, RUN_KEPT_PACK);
    g_autofree char *files = state_run_path(state, id, RUN_KEPT_FILES);
    if (!store_pack(pack_path, pack, commit_count > 0, error) ||
        !kept_files_store(workspace, captured->files, files, list_file, &lists, error))
        return false;
    g_autoptr(json_t) omitted = json_integer(lists.omitted);
    record_set(record, "left_behind", json_integer((json_int_t)commit_count));
    set_unless_empty(record, "kept", kept, json_array_size(kept) == 0);
    set_unless_empty(record, "not_kept", not_kept, json_array_size(not_kept) == 0);
    set_unless_empty(record, "not_kept_omitted", omitted, lists.omitted == 0);
    return true;
}

void kept_give_up(json_t *record)
{
    const json_t *kept = json_object_get(record, "kept");
    if (!kept)
        return;
    json_t *not_kept = json_array();
    for (size_t i = 0; i < json_array_size(kept); i++)
        json_array_append_new(not_kept, json_pack("{s:O, s:s}", "name",
                                                  json_object_get(json_array_get(kept, i), "name"),
                                                  "reason", KEPT_WHY_SERVER));
    json_array_extend(not_kept, json_object_get(record, "not_kept"));
    record_set(record, "not_kept", not_kept);
    json_object_del(record, "kept");
}

static void explain_unknown(const json_t *record, const char *name, GError **error)
{
    const char *id = json_get_string(record, "id");
    const json_t *kept = json_object_get(record, "kept");
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < json_array_size(kept); i++)
        if (json_get_string(json_array_get(kept, i), "tip"))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "; it has ",
                                   json_get_text(json_array_get(kept, i), "name"));
    g_autofree char *safe = text_safe(names->str, TEXT_ONE_LINE);
    if (json_member_is(json_object_get(record, "change_of"), "name", name))
        error_set(error, "%s is the change of run %s; leave out --ref", name, id);
    else
        error_set(error, "run %s kept no branch, stash or worktree called %s%s", id, name, safe);
}

json_t *kept_judge(const char *state, const json_t *record, const char *name,
                   const Scratch *scratch, char **pack_path, GError **error)
{
    const char *id = json_get_string(record, "id");
    const json_t *result = find_commits(json_object_get(record, "kept"), name);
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
    bool is_applied = json_get_string(record, "applied") &&
                      gate_report_verdict(json_object_get(record, "gate")) == GATE_PASS;
    g_autofree char *applied_pack = state_run_path(state, id, RUN_PACK);
    g_autofree char *dir = scratch_path(scratch, "judgement");
    *pack_path = scratch_path(scratch, RUN_KEPT_PACK);
    return judgement_make(
        &(Judgement){record, result, true, pack_fd, *pack_path, dir, secrets,
                     .applied_tip = is_applied ? json_get_string(record, "tip") : NULL,
                     .applied_pack_path = applied_pack});
}
