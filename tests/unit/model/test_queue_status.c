#include "../base/rows.h"
#include "model/command_status.h"
#include "model/queue_status.h"

typedef struct {
    const char *name;
    const char *successors; /* every status that may follow, each after a space */
} Row;

static const Row runs[] = {
    {"admitting", " admitting queued failed cancelled rejected"},
    {"queued", " running finished cancelled superseded"},
    {"running", " queued idle finished failed cancelled superseded"},
    {"idle", " queued finished cancelled"},
    {"finished", ""},
    {"failed", ""},
    {"cancelled", ""},
    {"superseded", ""},
    {"rejected", ""},
};

static const Row commands[] = {
    {"queued", " running cancelled lost"},
    {"running", " cancelling finished cancelled lost"},
    {"cancelling", " finished cancelled lost"},
    {"finished", ""},
    {"cancelled", ""},
    {"lost", ""},
};

static void assert_successors(QueueStatus from, const char *expected)
{
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (QueueStatus to = QUEUE_NONE; to <= QUEUE_REJECTED; to++)
        if (queue_status_may_change(from, to))
            g_string_append_printf(allowed, " %s", queue_status_name(to));
    g_assert_cmpstr(allowed->str, ==, expected);
    g_assert_cmpint(queue_status_is_final(from), ==, !*expected);
}

static void check_run(const void *data)
{
    const Row *row = data;
    QueueStatus from = queue_status_named(row->name);
    g_assert_cmpstr(queue_status_name(from), ==, row->name);
    assert_successors(from, row->successors);
}

static void check_new_run(void)
{
    assert_successors(QUEUE_NONE, " admitting queued rejected");
}

static void check_unknown_names(void)
{
    g_assert_cmpint(queue_status_named("Running"), ==, QUEUE_NONE);
    g_assert_cmpint(queue_status_named(NULL), ==, QUEUE_NONE);
    g_assert_cmpint(queue_status_of(NULL), ==, QUEUE_NONE);
}

static void check_command(const void *data)
{
    const Row *row = data;
    g_autoptr(json_t) command = json_pack("{s:s}", "status", row->name);
    CommandStatus from = command_status_of(command);
    g_assert_cmpstr(command_status_name(from), ==, row->name);
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (CommandStatus to = COMMAND_NONE; to <= COMMAND_LOST; to++)
        if (command_status_may_change(from, to))
            g_string_append_printf(allowed, " %s", command_status_name(to));
    g_assert_cmpstr(allowed->str, ==, row->successors);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/queue-status/after", runs, check_run);
    g_test_add_func("/queue-status/new-run", check_new_run);
    g_test_add_func("/queue-status/unknown-names", check_unknown_names);
    ADD_ROWS("/command-status/after", commands, check_command);
    return g_test_run();
}
