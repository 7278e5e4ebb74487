#include "cli/summary.h"

#include "base/text.h"
#include "base/units.h"
#include "change/delivery.h"
#include "cli/ignored.h"
#include "cli/published.h"
#include "cli/results.h"
#include "edge/network_counts.h"
#include "gate/client.h"
#include "policy/config/isolation.h"
#include "state/artifacts.h"
#include "state/record.h"
#include "term/findings.h"

enum {
    BRIEF_ROWS = 8,
    PATH_COLUMNS_MAX = 50
};

char *summary_command(const json_t *record)
{
    g_auto(GStrv) words = json_to_strv(json_object_get(record, "command"));
    GString *line = g_string_new(json_object_get(record, "thread") ? "(thread)" : NULL);
    for (char **word = words; *word; word++) {
        g_autofree char *typed = text_shell_word(*word);
        g_string_append_printf(line, "%s%s", word == words ? "" : " ", typed);
    }
    return g_string_free(line, FALSE);
}

const char *summary_repository(const json_t *record)
{
    const json_t *repository = json_object_get(record, "repository");
    return json_get_string(repository, "mirror_of") ?: json_get_string(repository, "path");
}

static void print_headline(const Page *page)
{
    const json_t *record = page->record;
    g_autofree char *took =
        units_format_duration((uint64_t)json_get_integer(record, "duration_ms"));
    json_int_t status = json_get_integer(record, "command_exit_code");
    term_print(page->stream, STYLE_BOLD, "postern: %s %s ",
               json_object_get(record, "thread") ? "thread" : "run", page->id);
    if (json_get_string(record, "part_of"))
        term_print(page->stream, STYLE_PLAIN, "is the part of run %s in %s",
                   json_get_text(record, "part_of"),
                   summary_repository(record) ?: "another repository");
    else if (record_status_is(record, STATUS_IDLE))
        term_print(page->stream, STYLE_PLAIN, "is idle");
    else if (json_object_get(record, "thread") && record_status_is(record, STATUS_FINISHED))
        term_print(page->stream, STYLE_PLAIN, "is stopped");
    else if (record_status_is(record, STATUS_RUNNING))
        term_print(page->stream, STYLE_PLAIN, "is still going");
    else if (record_status_is(record, STATUS_INTERRUPTED))
        term_print(page->stream, STYLE_WARN, "was interrupted");
    else if (record_status_is(record, STATUS_FAILED))
        term_print(page->stream, STYLE_BAD, "failed");
    else if (g_str_equal(json_get_text(record, "limit_reached"), "time"))
        term_print(page->stream, STYLE_BAD, "timed out after %s", took);
    else if (status != 0)
        term_print(page->stream, STYLE_BAD, "exited with %lld after %s", status, took);
    else
        term_print(page->stream, STYLE_PLAIN, "finished in %s", took);
    term_end_line(page->stream);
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

static void print_isolation(const Page *page)
{
    const json_t *isolation = json_object_get(page->record, "isolation");
    bool is_local = isolation_of_record(page->record) == ISOLATION_LOCAL;
    g_autofree char *words = g_strconcat(
        json_get_text(isolation, "kind"), is_local ? ": on the host, with no walls" : "",
        json_is_true(json_object_get(isolation, "root")) ? ", as root" : "", NULL);
    page_row(page, "sandbox", is_local ? STYLE_WARN : STYLE_PLAIN, words);
    const json_t *root = json_object_get(page->record, "rootfs");
    g_autofree char *name =
        g_strjoin("@", json_get_text(root, "path"), json_get_string(root, "digest"), NULL);
    g_autofree char *safe = text_safe(name, TEXT_ONE_LINE);
    page_row(page, "root", STYLE_PLAIN, safe);
}

static void print_setting(const Page *page)
{
    g_autofree char *command = summary_command(page->record);
    g_autofree char *one_line = text_safe(command, TEXT_ONE_LINE);
    page_row(page, "command", STYLE_PLAIN, one_line);
    page_row(page, "started", STYLE_PLAIN, json_get_text(page->record, "started"));
    g_autofree char *path = text_safe(summary_repository(page->record) ?: "", TEXT_ONE_LINE);
    page_row(page, "in", STYLE_PLAIN, path);
    g_autofree char *setup =
        text_safe(json_get_text(json_object_get(page->record, "setup"), "command"), TEXT_ONE_LINE);
    page_row(page, "setup", STYLE_PLAIN, setup);
    print_isolation(page);

    const char *heading = "limits";
    const char *name = NULL;
    json_t *limit = NULL;
    json_object_foreach (json_object_get(page->record, "limits"), name, limit) {
        g_autofree char *value = format_limit(limit);
        page_label(page, heading);
        term_print(page->stream, STYLE_PLAIN, "%-7s%-10s", name, value);
        term_print(page->stream, STYLE_DIM, " %s", json_get_text(limit, "state"));
        term_end_line(page->stream);
        heading = "";
    }
}

static void print_limit_reached(const Page *page)
{
    const char *name = json_get_string(page->record, "limit_reached");
    if (!name)
        return;
    const json_t *limit = json_object_get(json_object_get(page->record, "limits"), name);
    g_autofree char *value = format_limit(limit);
    g_autofree char *words =
        limit ? g_strdup_printf("it reached the %s limit of %s; to raise it: --%s", name, value,
                                g_str_equal(name, "time") ? "timeout" : name)
              : g_strdup("it was ended because the disk is nearly full");
    page_row(page, "limit", STYLE_WARN, words);
}

static void print_counts(const Page *page, const json_t *counted)
{
    if (json_get_integer(counted, "insertions") > 0)
        term_print(page->stream, STYLE_GOOD, " +%lld", json_get_integer(counted, "insertions"));
    if (json_get_integer(counted, "deletions") > 0)
        term_print(page->stream, STYLE_BAD, " -%lld", json_get_integer(counted, "deletions"));
    term_end_line(page->stream);
}

static void print_changes(const Page *page)
{
    const json_t *changes = json_object_get(page->record, "changes");
    json_int_t count = json_get_integer(changes, "file_count");
    json_int_t commits = json_get_integer(changes, "commits");
    if (gate_report_verdict(json_object_get(page->record, "gate")) == GATE_EMPTY)
        page_row(page, "changed", STYLE_PLAIN,
                 record_has_other_results(page->record) ? "no file that git tracks" : "nothing");
    if (count == 0 && commits == 0)
        return;
    page_label(page, "changed");
    term_print(page->stream, STYLE_PLAIN, "%lld file%s", count, text_plural(count));
    if (commits > 1 || count == 0)
        term_print(page->stream, STYLE_PLAIN, " in %lld commit%s", commits, text_plural(commits));
    print_counts(page, changes);

    const json_t *files = json_object_get(changes, "files");
    size_t shown = MIN(json_array_size(files), page->rows_max);
    size_t width = 0;
    for (size_t i = 0; i < shown; i++)
        width = MAX(width,
                    MIN(strlen(json_get_text(json_array_get(files, i), "path")), PATH_COLUMNS_MAX));
    for (size_t i = 0; i < shown; i++) {
        const json_t *file = json_array_get(files, i);
        page_label(page, "");
        term_print(page->stream, STYLE_DIM, "%-9s", json_get_text(file, "status"));
        bool has_counts =
            json_get_integer(file, "insertions") + json_get_integer(file, "deletions") > 0;
        term_print(page->stream, STYLE_PLAIN, "%-*s", has_counts ? (int)width : 0,
                   json_get_text(file, "path"));
        print_counts(page, file);
    }
    page_remainder(page, count, shown);
}

static void print_verdict(const Page *page, GateVerdict verdict)
{
    if (verdict == GATE_EMPTY)
        return;
    if (verdict == GATE_PASS)
        page_row(page, "gate", STYLE_GOOD, "passed");
    else
        page_row(page, "gate", STYLE_BAD, verdict == GATE_REFUSE ? "refused" : "could not finish");
    if (verdict == GATE_PASS && json_is_true(json_object_get(page->record, "secrets_unchecked")))
        page_row(page, "", STYLE_WARN, SUMMARY_SECRETS_UNCHECKED);
    findings_print(page->stream, json_object_get(page->record, "gate"), PAGE_INDENT);
    g_autofree char *litter = verdict == GATE_REFUSE ? ignored_advise_adding(page->record) : NULL;
    page_row(page, "", STYLE_WARN, litter ?: "");
    if (json_get_string(page->record, "forced"))
        page_row(page, "", STYLE_WARN, "overridden with `postern apply --force`");
}

static void print_hosts(const Page *page, const char *name, const char *key)
{
    const json_t *all = json_object_get(json_object_get(page->record, "network"), key);
    g_autoptr(json_t) hosts = json_array();
    for (size_t i = 0; i < json_array_size(all); i++)
        if (page->rows_max == SIZE_MAX ||
            !g_str_equal(json_get_text(json_array_get(all, i), "reason"), NETWORK_NOT_NEEDED))
            json_array_append(hosts, json_array_get(all, i));
    size_t shown = MIN(json_array_size(hosts), page->rows_max);
    for (size_t i = 0; i < shown; i++) {
        const json_t *entry = json_array_get(hosts, i);
        json_int_t port = json_get_integer(entry, "port");
        json_int_t requests = json_get_integer(entry, "requests");
        const char *why = json_get_string(entry, "message");
        page_label(page, i == 0 ? name : "");
        term_print(page->stream, why ? STYLE_WARN : STYLE_PLAIN, "%s",
                   json_get_text(entry, "host"));
        if (port != 0 && port != 443)
            term_print(page->stream, why ? STYLE_WARN : STYLE_PLAIN, ":%lld", port);
        if (json_get_string(entry, "allow")) {
            g_autofree char *word = text_shell_word(json_get_text(entry, "allow"));
            term_print(page->stream, STYLE_DIM, "  to allow it: ");
            term_print(page->stream, STYLE_COMMAND, "--allow %s", word);
        } else if (why && g_str_equal(key, "failed")) {
            term_print(page->stream, STYLE_DIM, "  %lld request%s: %s", requests,
                       text_plural(requests), why);
        } else if (why) {
            term_print(page->stream, STYLE_DIM, "  %s", why);
        } else {
            term_print(page->stream, STYLE_DIM, "  %lld request%s", requests,
                       text_plural(requests));
        }
        term_end_line(page->stream);
    }
    page_remainder(page, (json_int_t)json_array_size(hosts), shown);
}

static void print_approvals(const Page *page)
{
    const json_t *all = json_object_get(page->record, "approvals");
    size_t shown = MIN(json_array_size(all), page->rows_max);
    for (size_t i = 0; i < shown; i++) {
        const json_t *each = json_array_get(all, i);
        page_label(page, i == 0 ? "asked" : "");
        term_print(page->stream, STYLE_PLAIN, "%.100s", json_get_text(each, "what"));
        term_print(page->stream, STYLE_DIM, "  %s%s%s",
                   json_get_string(each, "outcome") ?: "undecided",
                   *json_get_text(each, "by") ? " by " : "", json_get_text(each, "by"));
        term_end_line(page->stream);
    }
    page_remainder(page, (json_int_t)json_array_size(all), shown);
}

static void print_usage(const Page *page)
{
    const json_t *usage = json_object_get(page->record, "usage");
    json_int_t requests = json_get_integer(usage, "requests");
    if (requests == 0)
        return;
    page_label(page, "model");
    term_print(page->stream, STYLE_PLAIN, "%lld request%s, %lld tokens in (%lld cached), %lld out",
               requests, text_plural(requests), json_get_integer(usage, "input_tokens"),
               json_get_integer(usage, "cached_tokens"), json_get_integer(usage, "output_tokens"));
    if (json_get_integer(usage, "estimated_requests") > 0)
        term_print(page->stream, STYLE_DIM, "  estimated for %lld",
                   json_get_integer(usage, "estimated_requests"));
    term_end_line(page->stream);
}

static void print_artifacts(const Page *page)
{
    const json_t *left_out = json_object_get(page->record, "artifacts_left_out");
    size_t count = json_array_size(json_object_get(page->record, "artifacts"));
    g_autofree char *state = count ? state_dir(NULL) : NULL;
    g_autofree char *dir = state ? state_run_path(state, page->id, ARTIFACTS_DIR) : NULL;
    g_autofree char *kept =
        dir ? g_strdup_printf("%zu artifact%s in %s", count, text_plural((json_int_t)count), dir)
            : NULL;
    page_row(page, "made", STYLE_PLAIN, kept ?: "");
    size_t shown = MIN(json_array_size(left_out), page->rows_max);
    for (size_t i = 0; i < shown; i++) {
        const json_t *each = json_array_get(left_out, i);
        g_autofree char *line = g_strdup_printf("the artifact %s: %s", json_get_text(each, "name"),
                                                json_get_text(each, "reason"));
        page_row(page, i ? "" : "not kept", STYLE_WARN, line);
    }
    page_remainder(page, (json_int_t)json_array_size(left_out), shown);
}

static bool awaits_commits(const json_t *record)
{
    return delivery_has_only_commits(record) && !json_get_string(record, "applied") &&
           !json_get_string(json_object_get(record, "repository"), "mirror_of") &&
           !published_is_whole(record);
}

static void print_next(const Page *page, GateVerdict verdict)
{
    const json_t *record = page->record;
    const char *branch = json_get_string(record, "branch");
    g_autofree char *diff = g_strconcat("postern diff ", page->id, NULL);
    g_autofree char *apply = g_strconcat("postern apply ", page->id, NULL);
    if (json_get_string(record, "kept_files")) {
        g_autofree char *where = text_safe(json_get_text(record, "kept_files"), TEXT_ONE_LINE);
        page_row(page, "kept", STYLE_PLAIN, where);
        page_row(page, "", STYLE_DIM, "these files are unchecked; `postern rm` removes them");
        g_autofree char *recover = g_strconcat("postern recover ", page->id, NULL);
        page_suggest(page, "next", recover, "to check them again");
    } else if (branch) {
        g_autofree char *word = text_shell_word(branch);
        g_autofree char *command = g_strconcat("git switch ", word, NULL);
        page_suggest(page, "next", command, "the change is on that branch");
    } else if (verdict == GATE_PASS && awaits_commits(record)) {
        bool has_moved = json_object_get(record, "moved_to");
        g_autofree char *commits =
            g_strconcat(apply, has_moved ? " --branch NAME" : " --commits", NULL);
        page_suggest(page, "next", commits,
                     has_moved ? "to get its commits" : "to put its commits on your branch");
    } else if (json_get_string(record, "applied")) {
        page_suggest(page, "next", "git status", "the change is applied to your work tree");
    } else if (json_object_get(record, "held_back")) {
        g_autofree char *force = g_strconcat(apply, " --force", NULL);
        page_suggest(page, "next", diff, "         to read the change");
        page_suggest(page, "", force, "to take what is held back too");
    } else if (verdict == GATE_PASS && !published_is_whole(record)) {
        g_autofree char *publish = g_strconcat("postern publish ", page->id, NULL);
        bool on_mirror = json_get_string(json_object_get(record, "repository"), "mirror_of");
        page_suggest(page, "next", diff, " to read the change");
        if (!on_mirror)
            page_suggest(page, "", apply, "to bring it into your work tree");
        if (on_mirror || json_object_get(record, "publication"))
            page_suggest(page, "", publish, "to publish it, or to finish doing so");
    } else if (verdict < GATE_EMPTY && json_get_string(record, "tip")) {
        page_suggest(page, "next", diff, "the change is kept, and your repository is untouched");
        g_autofree char *force = g_strconcat("postern apply --force ", page->id, NULL);
        if (delivery_can_force(record))
            page_suggest(page, "", force, "to take it all the same");
    }
}

void summary_print(FILE *stream, const json_t *record, bool full)
{
    Page page = {stream, record, json_get_text(record, "id"), full ? SIZE_MAX : BRIEF_ROWS};
    GateVerdict verdict = gate_report_verdict(json_object_get(record, "gate"));
    bool judged = json_object_get(record, "changes") != NULL;
    print_headline(&page);
    if (full)
        print_setting(&page);
    page_row(&page, "after", STYLE_PLAIN, json_get_text(record, "continues"));
    print_limit_reached(&page);
    print_changes(&page);
    results_print_origin(&page);
    if (judged)
        print_verdict(&page, verdict);
    published_print(stream, record, PAGE_INDENT, page.rows_max);
    print_approvals(&page);
    print_usage(&page);
    results_print_rest(&page);
    print_artifacts(&page);
    print_hosts(&page, "used", "allowed");
    print_hosts(&page, "blocked", "denied");
    print_hosts(&page, "failed", "failed");
    page_row(&page, "error", STYLE_BAD, json_get_text(record, "error"));
    if (judged)
        print_next(&page, verdict);
}
