#include "summary/summary.h"

#include "base/text.h"
#include "base/units.h"
#include "policy/config/isolation.h"
#include "state/artifacts.h"
#include "state/state.h"
#include "summary/change.h"
#include "summary/next_steps.h"
#include "summary/published.h"
#include "summary/results.h"
#include "summary/sync.h"
#include "summary/traffic.h"

enum {
    BRIEF_ROWS = 8
};

char *summary_command(const Record *record)
{
    GString *line = g_string_new(record_is_thread(record) ? "(thread)" : NULL);
    for (char **word = record->command; *word; word++) {
        g_autofree char *typed = text_shell_word(*word);
        g_string_append_printf(line, "%s%s", word == record->command ? "" : " ", typed);
    }
    return g_string_free(line, FALSE);
}

const char *summary_outcome(const Record *record, Style *style)
{
    GateVerdict verdict = record_verdict(record);
    const struct {
        bool holds;
        Style style;
        const char *word;
    } outcomes[] = {
        {record->applied, STYLE_GOOD, "applied"},
        {record_is_published(record), STYLE_GOOD, "published"},
        {record->branch, STYLE_GOOD, "on branch"},
        {record->secrets_unchecked, STYLE_BAD, "unchecked"},
        {verdict == GATE_PASS, STYLE_GOOD, "passed"},
        {verdict == GATE_REFUSE, STYLE_BAD, "refused"},
        {verdict == GATE_ERROR, STYLE_BAD, "error"},
        {record->kept->len > 0, STYLE_GOOD, "kept"},
        {record->not_kept->len > 0, STYLE_WARN, "not kept"},
        {true, STYLE_DIM, "-"},
    };
    size_t first = 0;
    while (!outcomes[first].holds)
        first++;
    *style = outcomes[first].style;
    return outcomes[first].word;
}

char *summary_of_no_change(const Record *record)
{
    return record_has_other_results(record)
               ? g_strdup_printf("run %s changed no file that git tracks; for what else it did: "
                                 "postern show %s",
                                 record->id, record->id)
               : g_strdup_printf("run %s changed nothing", record->id);
}

void summary_add_headline(Lines *lines, const Record *record)
{
    g_autofree char *took = units_format_duration((uint64_t)MAX(record->duration_ms, 0));
    lines_about(lines, "headline", LINE_FACT);
    lines_begin(lines, NULL);
    lines_add(lines, STYLE_BOLD, "%s %s ", record_is_thread(record) ? "thread" : "run", record->id);
    if (record->part_of)
        lines_add(lines, STYLE_PLAIN, "is the part of run %s in %s", record->part_of,
                  record_repository_name(record) ?: "another repository");
    else if (record->status == STATUS_IDLE)
        lines_add(lines, STYLE_PLAIN, "is idle");
    else if (record_is_thread(record) && record->status == STATUS_FINISHED)
        lines_add(lines, STYLE_PLAIN, "is stopped");
    else if (record->status == STATUS_RUNNING)
        lines_add(lines, STYLE_PLAIN, "is still going");
    else if (record->status == STATUS_INTERRUPTED)
        lines_add(lines, STYLE_WARN, "was interrupted");
    else if (record->status == STATUS_FAILED)
        lines_add(lines, STYLE_BAD, "failed");
    else if (g_strcmp0(record->limit_reached, "time") == 0)
        lines_add(lines, STYLE_BAD, "timed out after %s", took);
    else if (record->command_exit_code > 0)
        lines_add(lines, STYLE_BAD, "exited with %lld after %s", record->command_exit_code, took);
    else
        lines_add(lines, STYLE_PLAIN, "finished in %s", took);
}

static char *format_limit(const json_t *limit)
{
    uint64_t value = (uint64_t)json_get_integer(limit, "value");
    const char *unit = json_get_text(limit, "unit");
    if (g_str_equal(unit, "bytes"))
        return units_format_size(value);
    if (g_str_equal(unit, "ms"))
        return value ? units_format_duration(value) : g_strdup("unlimited");
    return g_strdup_printf("%.10g", (double)value / (g_str_equal(unit, "millicpus") ? 1000 : 1));
}

/* Adds nothing if `text` is NULL or empty. A newline in it does not start a line. */
static void add_fact(Lines *lines, const char *label, Style style, const char *text)
{
    if (!text || !*text)
        return;
    lines_begin(lines, label);
    lines_add(lines, style, "%s", text);
}

static void add_sandbox(Lines *lines, const Record *record)
{
    bool is_local = isolation_from_json(record->isolation) == ISOLATION_LOCAL;
    g_autofree char *kind = g_strconcat(
        json_get_text(record->isolation, "kind"), is_local ? ": on the host, with no sandbox" : "",
        json_is_true(json_object_get(record->isolation, "root")) ? ", as root" : "", NULL);
    lines_about(lines, "sandbox", is_local ? LINE_WARNING : LINE_FACT);
    add_fact(lines, "sandbox", is_local ? STYLE_WARN : STYLE_PLAIN, kind);

    g_autofree char *root = g_strjoin("@", json_get_text(record->rootfs, "path"),
                                      json_get_string(record->rootfs, "digest"), NULL);
    lines_about(lines, "sandbox", LINE_FACT);
    add_fact(lines, "root", STYLE_PLAIN, root);
    const char *label = "limits", *name;
    json_t *limit;
    json_object_foreach (record->limits, name, limit) {
        g_autofree char *value = format_limit(limit);
        lines_begin(lines, label);
        lines_add(lines, STYLE_PLAIN, "%-7s%-10s", name, value);
        lines_add(lines, STYLE_DIM, " %s", json_get_text(limit, "state"));
        label = "";
    }
}

static void add_request(Lines *lines, const Record *record)
{
    g_autofree char *command = summary_command(record);
    lines_about(lines, "request", LINE_FACT);
    add_fact(lines, "command", STYLE_PLAIN, command);
    add_fact(lines, "started", STYLE_PLAIN, record->started);
    add_fact(lines, "in", STYLE_PLAIN, record_repository_name(record));
    add_fact(lines, "setup", STYLE_PLAIN, json_get_string(record->setup, "command"));
}

static void add_limit_reached(Lines *lines, const Record *record)
{
    const char *name = record->limit_reached;
    if (!name)
        return;
    const json_t *limit = json_object_get(record->limits, name);
    g_autofree char *value = format_limit(limit);
    lines_about(lines, "limit", LINE_WARNING);
    lines_begin(lines, "limit");
    if (limit)
        lines_add(lines, STYLE_WARN, "it reached the %s limit of %s; to raise it: --%s", name,
                  value, g_str_equal(name, "time") ? "timeout" : name);
    else
        lines_add(lines, STYLE_WARN, "it was ended because the disk is nearly full");
}

static void add_artifacts(Lines *lines, const Record *record, const SummaryOptions *options)
{
    guint count = record->artifacts->len;
    lines_about(lines, "artifacts", LINE_FACT);
    if (count > 0) {
        g_autofree char *dir =
            options->state ? state_run_path(options->state, record->id, ARTIFACTS_DIR) : NULL;
        lines_begin(lines, "made");
        lines_add(lines, STYLE_PLAIN, "%u artifact%s %s %s", count, text_plural(count),
                  dir ? "in" : "on", dir ?: "the server");
    }
    const GPtrArray *left_out = record->artifacts_left_out;
    size_t shown = MIN(left_out->len, lines->rows_max);
    lines_about(lines, "artifacts", LINE_WARNING);
    for (size_t i = 0; i < shown; i++) {
        const Omission *each = left_out->pdata[i];
        lines_begin(lines, i ? "" : "not kept");
        lines_add(lines, STYLE_WARN, "the artifact %s: %s", each->name ?: "", each->reason);
    }
    lines_add_remainder(lines, left_out->len, shown);
}

Lines *summary_make(const Record *record, const SummaryOptions *options)
{
    Lines *lines = lines_new(options->is_full ? SIZE_MAX : BRIEF_ROWS);
    summary_add_headline(lines, record);
    if (options->is_full) {
        add_request(lines, record);
        add_sandbox(lines, record);
    }
    lines_about(lines, "request", LINE_FACT);
    add_fact(lines, "name", STYLE_PLAIN, record->name);
    add_fact(lines, "after", STYLE_PLAIN, record->continues);
    add_limit_reached(lines, record);
    lines_about(lines, "limit", LINE_WARNING);
    for (char **obstacle = record->obstacles; obstacle && *obstacle; obstacle++)
        add_fact(lines, "limit", STYLE_WARN, *obstacle);
    summary_add_files(lines, record);
    summary_add_origin(lines, record);
    summary_add_verdict(lines, record);
    summary_add_sync(lines, record);
    summary_add_publication(lines, record->publication);
    summary_add_approvals(lines, record);
    summary_add_usage(lines, record);
    summary_add_other_results(lines, record);
    add_artifacts(lines, record, options);
    summary_add_hosts(lines, record, !options->server);
    lines_about(lines, "error", LINE_WARNING);
    lines_add_text(lines, "error", STYLE_BAD, record->error);
    summary_add_next_steps(lines, record, options->server);
    return lines;
}
