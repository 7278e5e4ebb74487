#include "run/monitor/budget.h"

#include "base/fd.h"
#include "state/tally_file.h"

/* Time is stored this far in advance, so that a thread gains none if its supervisor is killed. */
enum {
    ADVANCE_MS = 1000
};

struct RunBudget {
    Tally before;
    int fd;
    bool is_thread;
    gint64 started_ms;
    json_int_t stored_ms; /* how much of this waking the tally has */
};

RunBudget *run_budget_new(const char *state, const Launch *launch, const Record *record,
                          GError **error)
{
    RunBudget *budget = g_new0(RunBudget, 1);
    budget->is_thread = launch_is_thread(launch);
    /* A server's thread wakes as a new one, on any worker, from the record of its last waking. */
    const Record *last = budget->is_thread && launch->assignment ? launch->earlier : NULL;
    if (launch->mode == MODE_WAKE_THREAD)
        tally_file_load(state, record, &budget->before);
    else if (last)
        budget->before = (Tally){{.awake_ms = last->thread.awake_ms},
                                 json_incref(last->usage),
                                 json_incref(last->network)};
    if ((budget->fd = tally_file_create(state, record->id, &budget->before, error)) < 0)
        g_clear_pointer(&budget, run_budget_free);
    return budget;
}

int run_budget_tally_fd(const RunBudget *budget)
{
    return budget->fd;
}

json_t *run_budget_usage(const RunBudget *budget)
{
    return budget->before.usage;
}

bool run_budget_charge(RunBudget *budget, Sandbox *sandbox, Record *record, GError **error)
{
    if (!budget->is_thread)
        return true;
    TallyTime *time = &budget->before.time;
    int64_t since_ns = time->since_ns;
    ReachedLimit reached = sandbox_carry_over(sandbox, (uint64_t)time->awake_ms, &since_ns);
    time->since_ns = since_ns;
    if (reached == REACHED_NONE)
        return tally_write_time(budget->fd, *time, error);
    codec_set_text(&record->limit_reached, reached_limit_name(reached));
    return fail(error,
                "thread %s has used up its %s limit, which holds for all of its wakings together\n"
                "its change is kept; if %s is from your config, raise it there, or else stop the "
                "thread and go on in a new run",
                record->id, record->limit_reached,
                config_keys[reached == REACHED_TIME ? KEY_TIMEOUT : KEY_DISK].name);
}

static json_int_t elapsed_ms(const RunBudget *budget)
{
    return g_get_monotonic_time() / 1000 - budget->started_ms;
}

/* The line has its place on the disk already, so the write can hardly fail. If it does, the next
 * turn tries again. */
static void store_time(RunBudget *budget, json_int_t this_waking_ms)
{
    TallyTime time = budget->before.time;
    time.awake_ms += this_waking_ms;
    if (tally_write_time(budget->fd, time, NULL))
        budget->stored_ms = this_waking_ms;
}

static void keep_time(void *data)
{
    RunBudget *budget = data;
    json_int_t now_ms = elapsed_ms(budget);
    if (now_ms + 2L * SANDBOX_CHECK_MS >= budget->stored_ms)
        store_time(budget, now_ms + ADVANCE_MS);
}

Task run_budget_start(RunBudget *budget)
{
    if (!budget->is_thread)
        return (Task){0};
    budget->started_ms = g_get_monotonic_time() / 1000;
    keep_time(budget);
    return (Task){-1, keep_time, budget};
}

void run_budget_stop(RunBudget *budget)
{
    if (budget->is_thread)
        store_time(budget, elapsed_ms(budget));
}

void run_budget_free(RunBudget *budget)
{
    if (!budget)
        return;
    tally_clear(&budget->before);
    close_fd(&budget->fd);
    g_free(budget);
}
