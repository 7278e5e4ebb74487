/* postern-gate: judges whether a run's change set may leave the sandbox. client.h starts it, as
 * wire.h describes.
 *
 * It first confines itself (confine.h), and only then reads untrusted bytes. It makes an empty
 * repository that borrows the trusted objects (repo.h), checks and indexes the run's pack (pack.h),
 * finds the new commits (history.h), and applies the rules to each (judge.h). It answers with a
 * report of findings (report.h), and writes a new pack with only the objects that it judged. */
#include "base/fd.h"
#include "base/secret.h"
#include "gate/confine.h"
#include "gate/judge.h"
#include "gate/leaks.h"
#include "gate/pack.h"
#include "gate/wire.h"
#include "model/verdict.h"

#include <signal.h>

/* GateRequest, as it arrives. */
typedef struct {
    char **objects_dirs;
    char *shallow_file;
    char *scratch_dir;
    Oid base;
    Oid tip;
    char **upstreams;
    int from_merge_base;
    bool tip_is_leftover;
    int has_pack;
    int wants_clean_pack;
    PathRules *rules;
    GateLimits limits;
} Request;

static void request_clear(Request *request)
{
    g_strfreev(request->objects_dirs);
    g_free(request->shallow_file);
    g_free(request->scratch_dir);
    g_strfreev(request->upstreams);
    g_clear_pointer(&request->rules, path_rules_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static int64_t get_integer(const json_t *message, const char *key)
{
    return MAX(json_get_integer(message, key), 0);
}

static bool read_request(Request *request, GError **error)
{
    g_autoptr(json_t) message = helper_read_request(error);
    const char *base = NULL;
    const char *tip = NULL;
    if (!message || !json_take(message, error, "{s:s, s:s, s:b, s:b, s:b}", "base", &base, "tip",
                               &tip, "from_merge_base", &request->from_merge_base, "pack",
                               &request->has_pack, "clean_pack", &request->wants_clean_pack))
        return false;

    const json_t *dirs = json_object_get(message, "objects_dirs");
    request->objects_dirs = g_new0(char *, json_array_size(dirs) + 1);
    for (size_t i = 0; i < json_array_size(dirs); i++)
        request->objects_dirs[i] = helper_decode_path(json_array_get(dirs, i));
    request->shallow_file = helper_decode_path(json_object_get(message, "shallow_file"));
    request->scratch_dir = helper_decode_path(json_object_get(message, "scratch_dir"));
    request->tip_is_leftover = json_is_true(json_object_get(message, "tip_is_leftover"));
    request->upstreams = json_to_strv(json_object_get(message, "upstreams"));
    request->limits =
        (GateLimits){get_integer(message, "files"), get_integer(message, "lines"),
                     get_integer(message, "file_bytes"), get_integer(message, "timeout_ms")};
    if (!request->scratch_dir || !oid_parse(span_of(base), &request->base) ||
        !oid_parse(span_of(tip), &request->tip))
        return fail_internal(error, "the request to the gate is incomplete");

    g_auto(GStrv) protect = json_to_strv(json_object_get(message, "protect"));
    g_auto(GStrv) unprotect = json_to_strv(json_object_get(message, "unprotect"));
    request->rules = path_rules_new(protect, unprotect, error);
    g_auto(GStrv) ask = json_to_strv(json_object_get(message, "ask"));
    g_auto(GStrv) approved = json_to_strv(json_object_get(message, "approved"));
    if (request->rules)
        path_rules_require_approval(request->rules, ask, approved);
    return request->rules != NULL;
}

static json_t *judge_objects(const Request *request, Scanner *scanner, Report *report,
                             GError **error)
{
    g_autoptr(Repo) repo =
        repo_create(request->objects_dirs, request->shallow_file, request->base.len, error);
    if (!repo || (request->has_pack && !pack_receive(repo, GATE_FD_PACK, error)))
        return NULL;
    g_autoptr(History) history = history_read(repo, &request->base, &request->tip,
                                              request->upstreams, request->from_merge_base, error);
    if (!history)
        return NULL;
    bool keepable = false;
    g_autoptr(json_t) changes =
        judge_changes(&(JudgeInput){repo, history, request->rules, &request->limits, scanner,
                                    report, request->tip_is_leftover},
                      &keepable, error);
    if (!changes || (request->wants_clean_pack && keepable &&
                     !pack_send(repo, history, GATE_FD_CLEAN_PACK, error)))
        return NULL;
    return g_steal_pointer(&changes);
}

static void judge_text(Scanner *scanner, Report *report)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = fd_read_all(GATE_FD_TEXT, GATE_TEXT_BYTES_MAX, &error);
    if (!text || !leaks_check_text(scanner, span_of_string(text), report, &error)) {
        g_prefix_error(&error, "the text: ");
        report_add_error(report, (Place){0}, error);
    }
}

/* Returns NULL for a failure that comes before any untrusted byte is read. */
static json_t *answer_request(GError **error)
{
    g_auto(Request) request = {0};
    if (!read_request(&request, error))
        return NULL;
    if (!gate_confine(request.objects_dirs, request.shallow_file, request.scratch_dir,
                      request.limits.timeout_ms, error)) {
        g_prefix_error(error, "cannot confine the gate: ");
        return NULL;
    }
    g_autoptr(GPtrArray) secrets = secret_list_from_fd(GATE_FD_SECRETS, error);
    g_autoptr(Scanner) scanner = secrets ? scanner_new(secrets, error) : NULL;
    if (!scanner)
        return NULL;

    g_autoptr(Report) report = report_new(scanner);
    g_autoptr(GError) cause = NULL;
    json_t *changes = judge_objects(&request, scanner, report, &cause);
    if (!changes)
        report_add_error(report, (Place){0}, cause);
    judge_text(scanner, report);
    bool changed = get_integer(changes, "commits") > 0 || get_integer(changes, "file_count") > 0;
    return json_pack("{s:o, s:o*, s:i}", "report", report_to_json(report, changed), "changes",
                     changes, "code", cause && cause->domain == POSTERN_ERROR ? cause->code : 0);
}

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) answer = answer_request(&error);
    if (!answer)
        answer = json_pack("{s:{s:s, s:[], s:o}, s:i}", "report", "verdict",
                           gate_verdict_name(GATE_ERROR), "findings", "error",
                           json_text(error->message), "code", error->code);
    return helper_answer(answer);
}
