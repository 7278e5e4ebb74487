#include "summary/change.h"

#include "base/text.h"

enum {
    PATH_COLUMNS_MAX = 50,
    GENERATED_FILES_MIN = 100, /* more new files than a person or an agent writes by hand */
};

static void add_counts(Lines *lines, const json_t *counted)
{
    if (json_get_integer(counted, "insertions") > 0)
        lines_add(lines, STYLE_GOOD, " +%lld", json_get_integer(counted, "insertions"));
    if (json_get_integer(counted, "deletions") > 0)
        lines_add(lines, STYLE_BAD, " -%lld", json_get_integer(counted, "deletions"));
}

void summary_add_files(Lines *lines, const Record *record)
{
    json_int_t count = json_get_integer(record->changes, "file_count");
    json_int_t commits = json_get_integer(record->changes, "commits");
    lines_about(lines, "files", LINE_FACT);
    if (record_verdict(record) == GATE_EMPTY && record->status != STATUS_RUNNING)
        lines_add_text(lines, "changed", STYLE_PLAIN,
                       record_has_other_results(record) ? "no file that git tracks" : "nothing");
    if (count == 0 && commits == 0)
        return;
    lines_begin(lines, "changed");
    lines_add(lines, STYLE_PLAIN, "%lld file%s", count, text_plural(count));
    if (commits > 1 || count == 0)
        lines_add(lines, STYLE_PLAIN, " in %lld commit%s", commits, text_plural(commits));
    add_counts(lines, record->changes);

    const json_t *files = json_object_get(record->changes, "files");
    size_t shown = MIN(json_array_size(files), lines->rows_max), width = 0;
    for (size_t i = 0; i < shown; i++)
        width = MAX(width,
                    MIN(strlen(json_get_text(json_array_get(files, i), "path")), PATH_COLUMNS_MAX));
    for (size_t i = 0; i < shown; i++) {
        const json_t *file = json_array_get(files, i);
        bool has_counts =
            json_get_integer(file, "insertions") + json_get_integer(file, "deletions") > 0;
        lines_begin(lines, "");
        lines_add(lines, STYLE_DIM, "%-9s", json_get_text(file, "status"));
        lines_add(lines, STYLE_PLAIN, "%-*s", has_counts ? (int)width : 0,
                  json_get_text(file, "path"));
        add_counts(lines, file);
    }
    lines_add_remainder(lines, count, shown);
}

static void add_finding(Lines *lines, const json_t *finding)
{
    const char *path = json_get_string(finding, "path"),
               *commit = json_get_string(finding, "commit");
    json_int_t line = json_get_integer(finding, "line");
    lines_begin(lines, "");
    lines_add(lines, STYLE_BAD, "%s", json_get_string(finding, "code") ?: "unknown");
    if (path && line > 0)
        lines_add(lines, STYLE_BOLD, "  %s:%lld", path, line);
    else if (path)
        lines_add(lines, STYLE_BOLD, "  %s", path);
    else if (line > 0)
        lines_add(lines, STYLE_BOLD, "  line %lld", line);
    if (commit)
        lines_add(lines, STYLE_DIM, "  in commit %.10s", commit);
    lines_begin(lines, "");
    lines_add(lines, STYLE_PLAIN, "  %s", json_get_text(finding, "message"));
}

void summary_add_findings(Lines *lines, const json_t *report)
{
    const json_t *findings = json_object_get(report, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        add_finding(lines, json_array_get(findings, i));
    lines_add_remainder(lines, json_get_integer(report, "omitted"), 0);
    lines_add_text(lines, "", STYLE_PLAIN, json_get_string(report, "error"));
}

/* A change that is mostly new files in one directory was probably made by a tool. */
static void advise_ignoring(Lines *lines, const Record *record)
{
    const json_t *files = json_object_get(record->changes, "files");
    /* The files are sorted, so a directory that has most of them has the middle one. */
    const char *middle = json_get_text(json_array_get(files, json_array_size(files) / 2), "path");
    g_autofree char *dir = g_strndup(middle, strcspn(middle, "/") + 1);
    size_t added = 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        added += g_str_has_prefix(json_get_text(file, "path"), dir) &&
                 json_member_is(file, "status", "added");
    }
    if (added < GENERATED_FILES_MIN || added <= json_array_size(files) / 2)
        return;
    lines_begin(lines, "");
    lines_add(lines, STYLE_WARN,
              "most of it is new files in %s; if a tool made those, have .gitignore name them, and "
              "run again",
              dir);
}

void summary_add_verdict(Lines *lines, const Record *record)
{
    GateVerdict verdict = record_verdict(record);
    if (verdict == GATE_EMPTY)
        return;
    lines_about(lines, "verdict", verdict == GATE_PASS ? LINE_FACT : LINE_WARNING);
    if (verdict == GATE_PASS)
        lines_add_text(lines, "gate", STYLE_GOOD, "passed");
    else
        lines_add_text(lines, "gate", STYLE_BAD,
                       verdict == GATE_REFUSE ? "refused" : "could not finish");
    summary_add_findings(lines, record->gate);

    lines_about(lines, "caveats", LINE_WARNING);
    if (verdict == GATE_PASS && record->secrets_unchecked)
        lines_add_text(lines, "", STYLE_WARN, SUMMARY_SECRETS_UNCHECKED);
    if (verdict == GATE_REFUSE)
        advise_ignoring(lines, record);
    if (record->forced)
        lines_add_text(lines, "", STYLE_WARN, "overridden with `postern apply --force`");
}
