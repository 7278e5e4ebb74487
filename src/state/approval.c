#include "state/approval.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/names.h"
#include "model/record.h"
#include "state/output_log.h"
#include "state/run_names.h"
#include "state/state.h"

#include <fcntl.h>
#include <poll.h>
#include <pwd.h>

enum {
    FILE_BYTES_MAX = 4 << 20, /* twice the longest input, the files of a push, escaped */
    DEFAULT_TIMEOUT_MS = 10 * 60 * 1000,
};

/* How a request ended. The first of these to be stored is final. */
typedef enum {
    APPROVAL_WAITING,
    APPROVAL_APPROVED,
    APPROVAL_DENIED,
    APPROVAL_EXPIRED,
    APPROVAL_WITHDRAWN, /* the operation no longer waits, as when the run has ended */
} ApprovalOutcome;

static const char *const outcomes[] = {[APPROVAL_APPROVED] = "approved",
                                       [APPROVAL_DENIED] = "denied",
                                       [APPROVAL_EXPIRED] = "expired",
                                       [APPROVAL_WITHDRAWN] = "withdrawn"};
static const Names outcome_names = NAMES_OF(outcomes);

struct Approval {
    char *stem; /* the path of both files, less the suffix */
    char *digest;
    gint64 deadline_us;
};

Approvals approvals_for(const char *state, const char *run, const Config *config,
                        const GPtrArray *secrets, const Observer *observer)
{
    return (Approvals){state, run, config_number(config, KEY_ASK_TIMEOUT) ?: DEFAULT_TIMEOUT_MS,
                       secrets, observer};
}

static char *stem_of(const char *state, const char *run, guint64 number)
{
    g_autofree char *dir = state_run_path(state, run, "approvals");
    return g_strdup_printf("%s/%" G_GUINT64_FORMAT, dir, number);
}

static json_t *read_part(const char *stem, const char *suffix)
{
    g_autofree char *path = g_strconcat(stem, suffix, NULL);
    g_autoptr(GString) text = file_read(AT_FDCWD, path, FILE_BYTES_MAX, NULL);
    return text ? json_parse(span_of_string(text), NULL) : NULL;
}

/* Writes `value` to the file `stem` + `suffix`, whole or not at all. Takes `value`. If the file
 * exists, it is left alone and the error has the code EEXIST. */
static bool write_once(const char *stem, const char *suffix, json_t *value, GError **error)
{
    g_autofree char *text = json_print(value, true), *path = g_strconcat(stem, suffix, NULL);
    g_autofree char *random = g_uuid_string_random(), *temp = g_strconcat(stem, ".", random, NULL);
    json_decref(value);
    bool written = file_replace(temp, span_of(text), false, error) &&
                   (link(temp, path) == 0 || fail_errno(error, "cannot write %s", path));
    unlink(temp);
    return written;
}

static json_t *redacted(const Approvals *approvals, const char *text)
{
    g_autofree char *clean = output_log_redact(approvals->secrets, text ?: "");
    return json_text(clean);
}

Approval *approval_open(const Approvals *approvals, const json_t *request, GError **error)
{
    const char *what = json_get_text(request, "what"), *input = json_get_text(request, "input");
    g_autofree char *whole = g_strjoin("\n", what, input, NULL);
    g_autofree char *digest = g_strdup(json_get_string(request, "digest"))
                                  ?: g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1);
    g_autoptr(GDateTime) expires =
        g_date_time_new_from_unix_utc(time(NULL) + (gint64)(approvals->timeout_ms + 999) / 1000);
    g_autofree char *until = g_date_time_format(expires, "%FT%TZ"),
                    *dir = state_run_path(approvals->state, approvals->run, "approvals");
    g_autoptr(json_t) stored =
        json_pack("{s:s, s:o, s:o, s:I, s:s, s:o, s:s}", "kind", json_get_text(request, "kind"),
                  "what", redacted(approvals, what), "input", redacted(approvals, input), "bytes",
                  json_get_integer(request, "bytes") ?: (json_int_t)strlen(input), "digest", digest,
                  "asked", record_now(), "expires", until);
    if (!file_make_dirs(dir, error))
        return NULL;
    for (guint64 number = 1; number <= APPROVALS_MAX; number++) {
        g_autofree char *stem = stem_of(approvals->state, approvals->run, number),
                        *path = g_strconcat(stem, ".request", NULL);
        g_autoptr(GError) cause = NULL;
        if (access(path, F_OK) == 0 ||
            (!write_once(stem, ".request", json_incref(stored), &cause) && cause->code == EEXIST))
            continue;
        if (cause) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        observer_say(approvals->observer, NOTICE_APPROVAL,
                     "the run waits to %s%.200s\nto see it: postern approve; then: postern "
                     "approve %s-%" G_GUINT64_FORMAT,
                     g_ascii_isupper(what[0]) ? "send " : "", json_get_string(stored, "what"),
                     approvals->run, number);

        Approval *approval = g_new(Approval, 1);
        *approval = (Approval){g_steal_pointer(&stem), g_steal_pointer(&digest),
                               g_get_monotonic_time() + (gint64)approvals->timeout_ms * 1000};
        return approval;
    }
    error_set(error, "a run may ask for at most %d approvals", APPROVALS_MAX);
    return NULL;
}

static void close_as(const Approval *approval, ApprovalOutcome outcome)
{
    write_once(approval->stem, ".decision",
               json_pack("{s:s, s:o}", "outcome", outcomes[outcome], "decided", record_now()),
               NULL);
}

bool approval_is_decided(Approval *approval, GError **error)
{
    bool is_late = g_get_monotonic_time() >= approval->deadline_us;
    if (is_late)
        close_as(approval, APPROVAL_EXPIRED);
    g_autoptr(json_t) decision = read_part(approval->stem, ".decision");
    if (!decision && !is_late)
        return false;
    int found = names_find(&outcome_names, json_get_string(decision, "outcome"));
    ApprovalOutcome outcome = found < 0 ? APPROVAL_EXPIRED : (ApprovalOutcome)found;
    if (outcome == APPROVAL_APPROVED && json_member_is(decision, "digest", approval->digest))
        return true;
    error_set_as(ERROR_DENIED, error, "the operation needs an approval, which %s%s (rule ask)",
                 outcome == APPROVAL_EXPIRED ? "has " : "was ",
                 outcome == APPROVAL_APPROVED ? "for another input" : outcomes[outcome]);
    return true;
}

void approval_free(Approval *approval)
{
    close_as(approval, APPROVAL_WITHDRAWN);
    g_free(approval->stem);
    g_free(approval->digest);
    g_free(approval);
}

bool approval_await(const Approvals *approvals, const char *kind, const char *what,
                    const char *input, int stop_fd, GError **error)
{
    g_autoptr(json_t) request = json_pack("{s:s, s:o, s:o}", "kind", kind, "what", json_text(what),
                                          "input", json_text(input));
    g_autoptr(Approval) approval = approval_open(approvals, request, error);
    g_autoptr(GError) denial = NULL;
    while (approval && !approval_is_decided(approval, &denial))
        if (poll(&(struct pollfd){stop_fd ?: -1, POLLIN}, 1, APPROVAL_POLL_MS) > 0)
            return fail(error, "the run ended while it waited for an approval");
    if (denial)
        g_propagate_error(error, g_error_copy(denial));
    return approval && !denial;
}

json_t *approval_read(const char *state, const char *run, guint64 number)
{
    g_autofree char *stem = stem_of(state, run, number);
    g_autoptr(json_t) request = read_part(stem, ".request"),
                      decision = read_part(stem, ".decision");
    if (!json_is_object(request))
        return NULL;
    json_t *whole = json_pack("{s:o}", "id", json_sprintf("%s-%" G_GUINT64_FORMAT, run, number));
    json_object_update(whole, request);
    json_object_update_missing(whole, decision);
    return whole;
}

json_t *approval_list(const char *state, const char *run)
{
    json_t *list = json_array();
    for (json_t *each; (each = approval_read(state, run, json_array_size(list) + 1));)
        json_array_append_new(list, each);
    return list;
}

json_t *approval_decide(const char *state, const char *id, bool approved, const char *who,
                        GError **error)
{
    const char *dash = strrchr(id, '-');
    g_autofree char *word = dash ? g_strndup(id, (size_t)(dash - id)) : NULL;
    guint64 number = 0;
    g_autofree char *run =
        dash && g_ascii_string_to_unsigned(dash + 1, 10, 1, APPROVALS_MAX, &number, NULL)
            ? run_name_find(state, word) ?: state_complete_id(state, word, NULL)
            : NULL;
    g_autoptr(json_t) request = run ? approval_read(state, run, number) : NULL;
    if (!request) {
        error_set(error, "there is no request \"%s\"; `postern approve` lists them", id);
        return NULL;
    }
    g_autoptr(GDateTime) expires =
        g_date_time_new_from_iso8601(json_get_text(request, "expires"), NULL);
    const char *over = json_get_string(request, "outcome");
    g_autofree char *live = state_scratch_path(state, run, NULL);
    if (!over && (access(live, F_OK) < 0 || !expires || g_date_time_to_unix(expires) <= time(NULL)))
        over = outcomes[APPROVAL_EXPIRED];
    const struct passwd *account = getpwuid(getuid());
    g_autofree char *by = g_strdup_printf("%s (uid %u)", account ? account->pw_name : "unnamed",
                                          getuid()),
                    *stem = stem_of(state, run, number);
    if (!over && write_once(stem, ".decision",
                            json_pack("{s:s, s:O?, s:o, s:o}", "outcome",
                                      outcomes[approved ? APPROVAL_APPROVED : APPROVAL_DENIED],
                                      "digest", json_object_get(request, "digest"), "by",
                                      json_text(who ?: by), "decided", record_now()),
                            NULL))
        return approval_read(state, run, number);
    error_set(error, "the request %s can no longer be decided: it is already %s", id,
              over ?: "decided");
    return NULL;
}
