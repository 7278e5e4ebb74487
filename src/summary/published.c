#include "summary/published.h"

#include "base/text.h"
#include "model/effect.h"
#include "summary/change.h"

static void begin_entry(Lines *lines, const char *label, const json_t *entry)
{
    lines_about(lines, "publication",
                effect_outcome(entry) == OUTCOME_ACCEPTED ? LINE_FACT : LINE_WARNING);
    lines_begin(lines, label);
}

static void add_outcome(Lines *lines, const json_t *entry)
{
    if (effect_outcome(entry) == OUTCOME_ACCEPTED)
        return;
    g_autofree char *outcome = g_strdelimit(g_strdup(json_get_text(entry, "outcome")), "_", ' ');
    const char *reason = json_get_text(entry, "reason");
    lines_add(lines, STYLE_BAD, "  %s", outcome);
    lines_add(lines, STYLE_DIM, "  %.*s", (int)strcspn(reason, "\n"), reason);
}

static size_t first_shown(const Lines *lines, const json_t *list)
{
    return json_array_size(list) - MIN(json_array_size(list), lines->rows_max);
}

void summary_add_publication(Lines *lines, const json_t *ledger)
{
    const json_t *pushes = json_object_get(ledger, "pushes");
    for (size_t i = first_shown(lines, pushes); i < json_array_size(pushes); i++) {
        const json_t *push = json_array_get(pushes, i);
        json_int_t commits = json_get_integer(push, "commits");
        begin_entry(lines, "push", push);
        lines_add(lines, STYLE_PLAIN, "%.10s to %s of %s, %lld commit%s",
                  json_get_text(push, "new"), json_get_text(push, "branch"),
                  json_get_text(push, "remote"), commits, text_plural(commits));
        add_outcome(lines, push);
        if (i + 1 == json_array_size(pushes))
            summary_add_findings(lines, json_object_get(push, "gate"));
    }
    const json_t *writes = json_object_get(ledger, "writes");
    for (size_t i = first_shown(lines, writes); i < json_array_size(writes); i++) {
        const json_t *write = json_array_get(writes, i);
        begin_entry(lines, "wrote", write);
        lines_add(lines, STYLE_PLAIN, "%s %s", json_get_text(write, "mutation"),
                  json_get_string(write, "url") ?: json_get_text(write, "remote"));
        add_outcome(lines, write);
    }
    const json_t *pull = json_object_get(ledger, "pull_request");
    if (pull) {
        begin_entry(lines, "pr", pull);
        lines_add(lines, STYLE_PLAIN, "%s",
                  json_get_string(pull, "url") ?: json_get_text(pull, "branch"));
        add_outcome(lines, pull);
    }
}
