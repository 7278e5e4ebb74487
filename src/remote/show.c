/* Prints a server's replies: as tables, summaries, logs and patches, or with --json as JSON. */
#include "base/text.h"
#include "remote/remote.h"
#include "term/approvals.h"
#include "term/findings.h"
#include "term/layout.h"
#include "term/print.h"
#include "tty/output.h"

#include <unistd.h>

enum {
    TEXT_BYTES_MAX = 256 << 20
};

static char *cell(const json_t *item, const char *column)
{
    const json_t *value = json_object_get(item, column);
    return !value ? g_strdup("-") : g_strdup(json_string_value(value)) ?: json_print(value, false);
}

/* An array is printed under a heading. A single object has none, so that a script can read it. */
static void show_table(const json_t *items, const char *columns)
{
    g_auto(GStrv) names = g_strsplit(columns, " ", -1);
    g_autoptr(json_t) rows =
        json_is_array(items) ? json_copy((json_t *)items) : json_pack("[O]", items);
    json_t *heading = json_object();
    for (char **name = names; *name; name++) {
        g_autofree char *upper = g_ascii_strup(*name, -1);
        json_object_set_new(heading, *name, json_string(upper));
    }
    if (json_is_array(items))
        json_array_insert(rows, 0, heading);
    json_decref(heading);
    g_autofree int *widths = g_new0(int, g_strv_length(names));
    for (int prints = 0; prints < 2; prints++) {
        for (size_t row = 0; row < json_array_size(rows); row++) {
            for (size_t i = 0; names[i]; i++) {
                g_autofree char *text = cell(json_array_get(rows, row), names[i]);
                widths[i] = MAX(widths[i], (int)strlen(text) + 2);
                if (prints)
                    term_print(stdout, row == 0 && json_is_array(items) ? STYLE_DIM : STYLE_PLAIN,
                               "%-*s", names[i + 1] ? widths[i] : 0, text);
            }
            if (prints)
                term_end_line(stdout);
        }
    }
}

void show_reply(const Invocation *invocation, const json_t *reply, const char *columns)
{
    if (invocation->json)
        term_print_json(reply);
    else if (columns)
        show_table(reply, columns);
}

/* Until a command has finished, what matters is its status in the server's queue, which is not in
 * the record. */
static void add_headline(Lines *head, const json_t *run, const Record *record)
{
    if (record && json_member_is(run, "kind", "run") && json_member_is(run, "status", "finished")) {
        summary_add_headline(head, record);
        return;
    }
    lines_begin(head, NULL);
    lines_add(head, STYLE_BOLD, "%s %s ", json_get_text(run, "kind"), json_get_text(run, "id"));
    lines_add(head, STYLE_PLAIN, "is %s", json_get_text(run, "status"));
    if (json_get_integer(run, "exit_code"))
        lines_add(head, STYLE_BAD, ", with status %lld", json_get_integer(run, "exit_code"));
}

void show_summary(const Invocation *invocation, FILE *stream, const json_t *run, bool is_full)
{
    g_autoptr(Record) record = record_from_json(json_object_get(run, "record"), NULL);
    const char *reason = json_get_string(run, "reason");
    g_autoptr(Lines) head = lines_new(SIZE_MAX);
    add_headline(head, run, record);
    if (!record || g_strcmp0(reason, record->error) != 0)
        lines_add_text(head, "reason", STYLE_PLAIN, reason);
    if (!record || !is_full)
        lines_add_text(head, "in", STYLE_PLAIN, json_get_string(run, "repository"));
    layout_print(stream, head, 0, LAYOUT_INDENT);

    SummaryOptions options = {.server = client_url(invocation->client), .is_full = is_full};
    g_autoptr(Lines) body = record ? summary_make(record, &options) : NULL;
    if (body)
        layout_print(stream, body, 1, LAYOUT_INDENT);

    g_autoptr(Lines) result = lines_new(SIZE_MAX);
    lines_add_text(result, "review", STYLE_PLAIN,
                   json_get_string(json_object_get(run, "review"), "tally"));
    lines_add_text(result, "at", STYLE_PLAIN, json_get_string(run, "url"));
    layout_print(stream, result, 0, LAYOUT_INDENT);
}

int show_json(Invocation *invocation G_GNUC_UNUSED, json_t *reply, GError **error G_GNUC_UNUSED)
{
    term_print_json(reply);
    return 0;
}

int show_run(Invocation *invocation, json_t *run, GError **error)
{
    if (invocation->json)
        return show_json(invocation, run, error);
    show_summary(invocation, stdout, run, true);
    return 0;
}

static bool gather(void *text, Span piece)
{
    return g_string_append_len(text, piece.data, (gssize)piece.len)->len <= TEXT_BYTES_MAX;
}

typedef enum {
    DOWNLOAD_LOG,
    DOWNLOAD_NETWORK,
    DOWNLOAD_PATCH,
} Download;

/* Downloads one of the run's texts and prints it. `is_exact` leaves in the control characters. */
static int show_text(Invocation *invocation, const json_t *run, Download kind, bool is_exact,
                     GError **error)
{
    static const char *const names[] = {
        [DOWNLOAD_LOG] = "log", [DOWNLOAD_NETWORK] = "network", [DOWNLOAD_PATCH] = "patch"};
    const char *what = names[kind];
    g_autofree char *path = g_strconcat("/runs/", json_get_string(run, "id"), "/", what, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!client_read(invocation->client, path, gather, text, error) ||
        (text->len > TEXT_BYTES_MAX &&
         !fail(error, "the server's reply is over %d MiB, which is too large to print",
               TEXT_BYTES_MAX >> 20)))
        return -1;
    if (invocation->json) {
        g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
        g_autoptr(json_t) whole = json_pack(
            "{s:O, s:o}", "id", json_object_get(run, "id"), kind == DOWNLOAD_LOG ? "output" : what,
            kind == DOWNLOAD_NETWORK ? json_parse_lines(span_of(valid)) : json_string(valid));
        return show_json(invocation, whole, error);
    }
    if (is_exact) {
        tty_output_print(span_of_string(text));
        return 0;
    }
    if (kind == DOWNLOAD_LOG)
        text_drop_formatting(text);
    term_print_bytes(stdout, STYLE_PLAIN, span_of_string(text));
    return 0;
}

int show_log(Invocation *invocation, json_t *run, GError **error)
{
    bool is_network = json_object_get(invocation->local_args, "network"),
         is_raw = json_object_get(invocation->local_args, "raw");
    if (!json_object_get(invocation->local_args, "follow"))
        return show_text(invocation, run, is_network ? DOWNLOAD_NETWORK : DOWNLOAD_LOG, is_raw,
                         error);
    if (!is_network)
        return (is_raw ? follow_run : follow_log)(invocation, run, error);
    error_set(error, "choose one of --follow and --network");
    return -1;
}

int show_diff(Invocation *invocation, json_t *run, GError **error)
{
    return show_text(invocation, run, DOWNLOAD_PATCH, !isatty(STDOUT_FILENO), error);
}

int show_approvals(Invocation *invocation, json_t *reply, GError **error)
{
    g_autoptr(json_t) items = json_is_array(reply) ? json_incref(reply) : json_pack("[O]", reply),
                      requests = json_array();
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i),
               *request = json_copy(json_object_get(item, "request"));
        json_object_del(item, "request");
        json_object_update(request, item);
        json_array_append_new(requests, request);
    }
    if (invocation->json)
        return show_json(invocation, requests, error);
    approvals_print(requests);
    return 0;
}
