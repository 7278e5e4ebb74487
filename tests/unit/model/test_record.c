#include "../base/rows.h"
#include "model/effect.h"
#include "model/order.h"
#include "model/record_facts.h"

#define LEAST \
    "'format': 1, 'id': 'a', 'status': 'finished', 'started': 'then', 'gate': {'verdict': 'pass'}"

/* The rows use ' for ". */
static json_t *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_t *document = json_parse(span_of(quoted), NULL);
    g_assert_nonnull(document);
    return document;
}

static void assert_equal(json_t *written, const json_t *expected)
{
    g_autoptr(json_t) owned = written;
    g_autofree char *text = json_print(written, false);
    if (!json_equal(written, expected))
        g_error("it is written as %s", text);
}

typedef struct {
    const char *name;
    const char *document;
    const char *refusal; /* NULL if it must be written back unchanged */
} Row;

#define BLANKS                                                                        \
    "'tip': null, 'branch': null, 'kept': [], 'set_aside': false, 'left_behind': 0, " \
    "'repository': null, 'change_of': null, 'command': []"
#define UNKNOWN_WITHIN                                         \
    "'repository': {'path': '/r', 'head': null, 'later': 1}, " \
    "'kept': [{'kind': 'stash', 'name': 's', 'leftover': false, 'later': true}]"

static const Row records[] = {
    {"least", "{" LEAST "}"},
    {"blanks", "{" LEAST ", " BLANKS "}"},
    {"zero-is-a-value", "{" LEAST ", 'exit_code': 0, 'command_exit_code': 0, 'duration_ms': -1}"},
    {"unknown", "{" LEAST ", 'later': {'a': [1.5, null]}}"},
    {"unknown-within", "{" LEAST ", " UNKNOWN_WITHIN "}"},
    {"later-format", "{'format': 2, 'status': 7}", "from a later Postern"},
    {"no-id", "{'format': 1, 'status': 'idle', 'started': 'then', 'gate': {}}",
     "\"id\" is missing"},
    {"unknown-status", "{'format': 1, 'id': 'a', 'status': 'paused'}", "\"status\": this release"},
    {"text", "{" LEAST ", 'tip': 5}", "\"tip\": expected a string"},
    {"texts", "{" LEAST ", 'command': ['a', 1]}", "\"command\": expected a list of strings"},
    {"number", "{" LEAST ", 'exit_code': '0'}", "\"exit_code\": expected a whole number"},
    {"flag", "{" LEAST ", 'secrets_unchecked': 'true'}", "expected true or false"},
    {"within-a-list", "{" LEAST ", 'kept': [{'kind': 'stash'}]}", "\"kept\": \"name\" is missing"},
    {"no-object", "[]", "expected an object"},
};

static void check_record(const void *data)
{
    const Row *row = data;
    g_autoptr(json_t) document = parse(row->document);
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = record_from_json(document, &error);
    if (row->refusal) {
        g_assert_null(record);
        assert_says(error, row->refusal);
        return;
    }
    g_assert_no_error(error);
    g_autoptr(Record) copy = record_copy(record);
    assert_equal(record_to_json(record), document);
    assert_equal(record_to_json(copy), document);
}

static void test_an_edit_keeps_the_rest(void)
{
    g_autoptr(json_t) before =
        parse("{" LEAST ", 'later': 1, 'tip': 'abc', 'error': 'no', 'branch': null}");
    g_autoptr(Record) record = record_from_json(before, NULL);
    codec_set_text(&record->tip, NULL);
    codec_set_text(&record->error, NULL);
    codec_set_text(&record->branch, "fix");
    g_autoptr(json_t) after = parse("{" LEAST ", 'later': 1, 'tip': null, 'branch': 'fix'}");
    assert_equal(record_to_json(record), after);
}

static void test_an_order_keeps_what_it_does_not_know(void)
{
    g_autoptr(json_t) document =
        parse("{'id': 'a', 'kind': 'ship', 'later': [1], 'revoked': 0, 'record': {" LEAST
              ", 'later': 2}}");
    g_autoptr(Order) order = order_from_json(document, NULL);
    g_assert_cmpint(order->kind, ==, KIND_SHIP);
    g_assert_cmpint(record_verdict(order->record), ==, GATE_PASS);
    assert_equal(order_to_json(order), document);
}

static const Row statuses[] = {
    {"running", " idle finished failed interrupted"},
    {"idle", " running finished"},
    {"finished", ""},
    {"failed", ""},
    {"interrupted", ""},
};

static void check_status(const void *data)
{
    const Row *row = data;
    RunStatus from = (RunStatus)names_find(&run_status_names, row->name);
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (RunStatus to = STATUS_RUNNING; to < run_status_names.count; to++) {
        g_autoptr(Record) record = record_new("a");
        record->status = from;
        bool changed = record_set_status(record, to, NULL);
        g_assert_cmpint(record->status, ==, changed ? to : from);
        if (changed)
            g_string_append_printf(allowed, " %s", run_status_name(to));
    }
    g_assert_cmpstr(allowed->str, ==, row->document);
}

static void test_an_accepted_effect_stays_accepted(void)
{
    g_autoptr(json_t) entry = json_object();
    g_assert_true(effect_conclude(entry, OUTCOME_NOT_FORWARDED, "lost"));
    g_assert_true(effect_conclude(entry, OUTCOME_ACCEPTED, NULL));
    g_assert_false(effect_conclude(entry, OUTCOME_UNKNOWN, "again"));
    g_autoptr(json_t) expected = parse("{'outcome': 'accepted'}");
    assert_equal(json_incref(entry), expected);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/record/read", records, check_record);
    ADD_ROWS("/record/status-after", statuses, check_status);
    g_test_add_func("/record/edit", test_an_edit_keeps_the_rest);
    g_test_add_func("/record/effect", test_an_accepted_effect_stays_accepted);
    g_test_add_func("/order/unknown-members", test_an_order_keeps_what_it_does_not_know);
    return g_test_run();
}
