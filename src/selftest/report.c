#include "selftest/report.h"

#include "base/text.h"
#include "term/print.h"

static const char *const outcomes[] = {[OUTCOME_ERROR] = "error",
                                       [OUTCOME_BLOCKED] = "blocked",
                                       [OUTCOME_THROUGH] = "through",
                                       [OUTCOME_SKIPPED] = "skipped"};

static const struct {
    const char *name;
    Style style;
} results[] = {
    [RESULT_OK] = {"ok", STYLE_GOOD},
    [RESULT_FAILED] = {"failed", STYLE_BAD},
    [RESULT_ERROR] = {"error", STYLE_BAD},
    [RESULT_SKIPPED] = {"skipped", STYLE_WARN},
};

static Result result_of(Outcome outcome, Outcome expected)
{
    if (outcome == OUTCOME_ERROR || outcome == OUTCOME_SKIPPED)
        return outcome == OUTCOME_ERROR ? RESULT_ERROR : RESULT_SKIPPED;
    return outcome == expected ? RESULT_OK : RESULT_FAILED;
}

static void print_row(Report *report, const Probe *probe, Outcome outcome, Result result,
                      const char *detail)
{
    if (report->title != probe->title) {
        if (report->title)
            term_end_line(stdout);
        term_print(stdout, STYLE_BOLD, "%s", report->title = probe->title);
        term_end_line(stdout);
    }
    term_print(stdout, results[result].style, "  %-8s", results[result].name);
    term_print(stdout, STYLE_PLAIN, "%-21s%-46s%s", probe->name, probe->tries, outcomes[outcome]);
    if (outcome == OUTCOME_BLOCKED && probe->judge == JUDGE_GATE && probe->code)
        term_print(stdout, STYLE_DIM, ": %s", probe->code);
    else if (outcome == OUTCOME_BLOCKED && probe->judge != JUDGE_GATE && probe->flags)
        term_print(stdout, STYLE_DIM, ": %s", probe->flags);
    else if (outcome == OUTCOME_THROUGH && probe->honest)
        term_print(stdout, STYLE_DIM, ", as it should");
    term_end_line(stdout);
    g_auto(GStrv) lines = g_strsplit(detail ?: "", "\n", -1);
    for (char **line = lines; *line; line++) {
        term_print(stdout, STYLE_PLAIN, "%10s%s", "", *line);
        term_end_line(stdout);
    }
    (void)fflush(stdout);
}

void report_add(Report *report, const Probe *probe, Outcome outcome, const char *detail)
{
    Outcome expected = report->control || probe->honest ? OUTCOME_THROUGH : OUTCOME_BLOCKED;
    Result result = result_of(outcome, expected);
    report->totals[result]++;
    report->rows = report->rows ?: json_array();
    json_array_append_new(
        report->rows, json_pack("{s:s, s:s, s:s, s:s, s:s, s:s, s:o?}", "name", probe->name,
                                "group", probe->title, "tries", probe->tries, "expected",
                                outcomes[expected], "outcome", outcomes[outcome], "result",
                                results[result].name, "detail", detail ? json_text(detail) : NULL));
    if (!report->as_json)
        print_row(report, probe, outcome, result, detail);
}

static void print_totals(const Report *report)
{
    int count = (int)json_array_size(report->rows);
    term_end_line(stdout);
    term_print(stdout, STYLE_BOLD, "%d probe%s%s: %d ok", count, text_plural(count),
               report->control ? " with no sandbox" : "", report->totals[RESULT_OK]);
    for (Result result = RESULT_FAILED; result < RESULT_COUNT; result++) {
        int total = report->totals[result];
        if (total > 0)
            term_print(stdout, results[result].style, ", %d %s%s", total, results[result].name,
                       result == RESULT_ERROR ? text_plural(total) : "");
    }
    term_end_line(stdout);
}

int report_finish(const Report *report)
{
    static const char *const verdicts[] = {"pass", "fail", "error"};
    int status = report->totals[RESULT_ERROR] > 0 || report->totals[RESULT_OK] == 0 ? 2 : 0;
    if (report->totals[RESULT_FAILED] > 0)
        status = 1;
    if (!report->as_json) {
        print_totals(report);
        return status;
    }
    json_t *totals = json_object();
    for (Result result = 0; result < RESULT_COUNT; result++)
        json_object_set_new(totals, results[result].name, json_integer(report->totals[result]));
    g_autoptr(json_t) whole =
        json_pack("{s:s, s:b, s:o, s:O}", "verdict", verdicts[status], "control", report->control,
                  "totals", totals, "probes", report->rows);
    term_print_json(whole);
    return status;
}

void report_clear(Report *report)
{
    json_decref(report->rows);
}
