#include "handoff/secret_scan.h"

#include "base/fd.h"
#include "base/git.h"
#include "gate/client.h"
#include "gate/secrets/scan_client.h"

/* Separates messages. No encoding that the scanner decodes, such as base64, can continue across
 * it. */
#define BETWEEN "\n;\n"

enum {
    TOKEN_BYTES_MIN = 8,
};

static json_t *scan(Span text, GError **error)
{
    AUTO_CLOSE int in_fd = fd_from_bytes(text, error);
    return in_fd < 0 ? NULL : scan_ask(&(ScanRequest){GIT_ARGS("-"), in_fd}, error);
}

static bool check_complete(const json_t *report, GError **error)
{
    if (gate_report_verdict(report) == GATE_ERROR)
        return fail(error, "%s", json_get_string(report, "error") ?: "the scanner gave no verdict");
    return !json_get_integer(report, "omitted") ||
           fail(error, "there are too many findings to list");
}

static size_t count_lines(const char *text, size_t len)
{
    size_t lines = 0;
    for (size_t i = 0; i < len; i++)
        lines += text[i] == '\n';
    return lines;
}

static void leak_clear(void *leak)
{
    g_free(((Leak *)leak)->what);
}

static void add_leak(GArray *leaks, guint message, size_t line, const char *what)
{
    Leak leak = {message, line, g_strdup(what)};
    g_array_append_val(leaks, leak);
}

GArray *conversation_find_secrets(const GPtrArray *conversation, const char *token, GError **error)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < conversation->len; i++)
        g_string_append(g_string_append(all, ((Message *)conversation->pdata[i])->text->str),
                        BETWEEN);
    g_autoptr(json_t) report = scan(span_of_string(all), error);
    if (!report || !check_complete(report, error)) {
        g_prefix_error(error, "the search for secrets could not finish: ");
        return NULL;
    }
    GArray *leaks = g_array_new(FALSE, FALSE, sizeof(Leak));
    g_array_set_clear_func(leaks, leak_clear);
    const json_t *findings = json_object_get(report, "findings");
    size_t before = 0, next = 0;
    for (guint i = 0; i < conversation->len; i++) {
        const GString *text = ((Message *)conversation->pdata[i])->text;
        size_t end =
            before + count_lines(text->str, text->len) + count_lines(BETWEEN, strlen(BETWEEN));
        for (const json_t *finding; (finding = json_array_get(findings, next)); next++) {
            size_t line = (size_t)json_get_integer(finding, "line");
            if (line > end && i + 1 < conversation->len)
                break;
            add_leak(leaks, i, MAX(line, before + 1) - before,
                     json_get_string(finding, "what") ?: "a secret");
        }
        const char *own =
            token && strlen(token) >= TOKEN_BYTES_MIN ? strstr(text->str, token) : NULL;
        if (own)
            add_leak(leaks, i, count_lines(text->str, (size_t)(own - text->str)) + 1,
                     "the value of POSTERN_TOKEN");
        before = end;
    }
    return leaks;
}
