#include "cli/published.h"

#include "base/text.h"
#include "state/ledger.h"
#include "term/findings.h"
#include "term/print.h"

static void print_entry(FILE *stream, int indent, const char *label, const json_t *entry,
                        const char *what)
{
    term_print(stream, STYLE_DIM, "  %-*s", indent - 2, label);
    term_print(stream, STYLE_PLAIN, "%s", what);
    if (!ledger_outcome_is(entry, OUTCOME_ACCEPTED)) {
        g_autofree char *outcome =
            g_strdelimit(g_strdup(json_get_text(entry, "outcome")), "_", ' ');
        const char *reason = json_get_text(entry, "reason");
        term_print(stream, STYLE_BAD, "  %s", outcome);
        term_print(stream, STYLE_DIM, "  %.*s", (int)strcspn(reason, "\n"), reason);
    }
    term_end_line(stream);
}

static size_t first_shown(const json_t *list, size_t rows_max)
{
    return json_array_size(list) - MIN(json_array_size(list), rows_max);
}

void published_print(FILE *stream, const json_t *record, int indent, size_t rows_max)
{
    const json_t *ledger = json_object_get(record, "publication");
    const json_t *pushes = json_object_get(ledger, "pushes");
    for (size_t i = first_shown(pushes, rows_max); i < json_array_size(pushes); i++) {
        const json_t *push = json_array_get(pushes, i);
        json_int_t commits = json_get_integer(push, "commits");
        g_autofree char *what =
            g_strdup_printf("%.10s to %s of %s, %lld commit%s", json_get_text(push, "new"),
                            json_get_text(push, "branch"), json_get_text(push, "remote"), commits,
                            text_plural(commits));
        print_entry(stream, indent, "push", push, what);
        if (i + 1 == json_array_size(pushes))
            findings_print(stream, json_object_get(push, "gate"), indent);
    }
    const json_t *writes = json_object_get(ledger, "writes");
    for (size_t i = first_shown(writes, rows_max); i < json_array_size(writes); i++) {
        const json_t *write = json_array_get(writes, i);
        g_autofree char *what =
            g_strconcat(json_get_text(write, "mutation"), " ",
                        json_get_string(write, "url") ?: json_get_text(write, "remote"), NULL);
        print_entry(stream, indent, "wrote", write, what);
    }
    const json_t *pull = json_object_get(ledger, "pull_request");
    if (pull)
        print_entry(stream, indent, "pr", pull,
                    json_get_string(pull, "url") ?: json_get_text(pull, "branch"));
}

bool published_is_whole(const json_t *record)
{
    const json_t *ledger = json_object_get(record, "publication");
    const json_t *pushes = json_object_get(ledger, "pushes");
    const json_t *last = json_array_get(pushes, json_array_size(pushes) - 1);
    const json_t *pull = json_object_get(ledger, "pull_request");
    bool has_all =
        g_strcmp0(json_get_text(last, "change_set"), json_get_string(record, "tip")) == 0 ||
        g_strcmp0(json_get_text(last, "new"), json_get_string(record, "tip")) == 0;
    bool wants_pull =
        pull || json_is_true(json_object_get(json_object_get(ledger, "wanted"), "pull_request"));
    return has_all && ledger_outcome_is(last, OUTCOME_ACCEPTED) &&
           (!wants_pull || ledger_outcome_is(pull, OUTCOME_ACCEPTED));
}
