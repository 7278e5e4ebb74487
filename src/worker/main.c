/* postern-worker, the program behind `postern worker`. It reads its options, takes a state
 * directory of its own, and checks that sandboxes work on this machine. It then starts the POSIX
 * threads that claim runs and renew leases, and handles signals and health probes until it is told
 * to stop. worker.h has the overview. */
#include "base/fd.h"
#include "base/file.h"
#include "base/git.h"
#include "base/log.h"
#include "base/spawn.h"
#include "base/tree.h"
#include "base/units.h"
#include "base/variable_files.h"
#include "policy/config/isolation.h"
#include "state/operator_config.h"
#include "state/state.h"
#include "term/command.h"
#include "term/isolation_flags.h"
#include "term/print.h"
#include "worker/claims.h"
#include "worker/job_protocol.h"
#include "worker/probe.h"
#include "worker/protocol.h"
#include "worker/worker.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

enum {
    SLOTS_MAX = 4096,
    SELFTEST_PROBES = 3, /* how many make_selftest() names */
    SELFTEST_BYTES_MAX = 1 << 20,
    TICK_NS = 100 * 1000 * 1000,
};

typedef struct {
    char *server, *config, *drain, *probe;
    int slots;
    uint64_t drain_ms;
} Options;

static void options_clear(Options *options)
{
    g_free(options->server);
    g_free(options->config);
    g_free(options->drain);
    g_free(options->probe);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static void worker_clear(Worker *worker)
{
    char *texts[] = {worker->token, worker->name, worker->home, worker->state};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(worker->env);
    g_hash_table_unref(worker->attempts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Worker, worker_clear)

/* Leaves out the variables that may hold credentials. A server's built-in worker inherits the
 * server's environment, with its database password and keys. */
static char **environment_for_jobs(void)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **entry = environ; *entry; entry++)
        if (!g_regex_match_simple("^(POSTERN_|PG[A-Z]+=|AWS_|GH_|GITHUB_)", *entry, G_REGEX_RAW, 0))
            g_strv_builder_add(kept, *entry);
    return g_strv_builder_end(kept);
}

/* Locks the first numbered directory under workers/ that no other worker holds, and removes the
 * attempts that were left there. The lock lasts as long as this process. */
static bool take_directory(Worker *worker, GError **error)
{
    for (unsigned number = 1; !worker->state; number++) {
        g_autofree char *path = g_strdup_printf("%s/workers/%u", worker->home, number);
        g_autoptr(GError) cause = NULL;
        if (file_make_dirs(path, &cause) && file_lock(path, LOCK_EX | LOCK_NB, &cause) >= 0)
            worker->state = g_steal_pointer(&path);
        else if (cause->code != ERROR_BUSY)
            return fail(error, "%s", cause->message);
    }
    g_autofree char *jobs = g_build_filename(worker->state, JOB_DIRS, NULL);
    return tree_remove(AT_FDCWD, jobs, error);
}

static char *find_postern(GError **error)
{
    g_autofree char *own = spawn_helper_path("postern-worker", error),
                    *dir = own ? g_path_get_dirname(own) : NULL;
    g_autofree char *beside = dir ? g_build_filename(dir, "postern", NULL) : NULL;
    return !dir ? NULL
           : g_file_test(beside, G_FILE_TEST_IS_REGULAR)
               ? g_steal_pointer(&beside)
               : g_canonicalize_filename("../../bin/postern", dir);
}

static char **make_selftest(const char *postern, const Isolation *isolation)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, postern, "selftest", "--json", NULL);
    if (isolation_has_own_kernel(isolation->kind))
        isolation_flags_add(words, isolation);
    g_strv_builder_add_many(words, "allowed-host", "unlisted-name", "ssh-key", NULL);
    return g_strv_builder_end(words);
}

static GString *read_from_start(int fd)
{
    lseek(fd, 0, SEEK_SET);
    return fd_read_all(fd, SELFTEST_BYTES_MAX, NULL) ?: g_string_new(NULL);
}

/* Appends each probe of the selftest's JSON report that did not pass, with its detail. */
static void describe_failed_probes(GString *text, const json_t *report)
{
    const json_t *probes = json_object_get(report, "probes");
    for (size_t i = 0; i < json_array_size(probes); i++) {
        const json_t *probe = json_array_get(probes, i);
        const char *detail = json_get_string(probe, "detail");
        if (!json_member_is(probe, "result", "ok"))
            g_string_append_printf(text, "probe %s (%s): %s%s%s\n", json_get_text(probe, "name"),
                                   json_get_text(probe, "tries"), json_get_text(probe, "result"),
                                   detail ? ": " : "", detail ?: "");
    }
}

/* `status` is the selftest's exit status, and the two files hold its stdout and stderr. */
static bool judge_selftest(int status, int out_fd, int err_fd, GError **error)
{
    g_autoptr(GString) output = read_from_start(out_fd), errors = read_from_start(err_fd);
    g_autoptr(json_t) report = json_parse(span_of_string(output), NULL);
    /* The status alone is not enough: a skipped probe leaves it at 0, and has shown nothing. */
    if (status == 0 && json_get_integer(json_object_get(report, "totals"), "ok") == SELFTEST_PROBES)
        return true;
    if (report)
        describe_failed_probes(g_string_truncate(output, 0), report);
    g_string_append(output, errors->str);
    return fail(error,
                "the sandbox did not pass its check on this machine, so the worker takes no runs; "
                "run `postern doctor` and `postern selftest` to see why\n%s",
                g_strstrip(output->str));
}

/* Runs a few probes of `postern selftest` under the configured isolation, so that the worker offers
 * the server only an isolation that has been seen to work here. */
static bool check_sandbox(Worker *worker, const Config *config, GError **error)
{
    Isolation isolation;
    g_autofree char *postern =
        isolation_settle(config, &isolation, error) ? find_postern(error) : NULL;
    if (!postern)
        return false;
    if (isolation_has_own_kernel(isolation.kind))
        worker->isolation = isolation_name(isolation.kind);
    if (isolation_is_unconfined(isolation.kind))
        term_say(ISOLATION_LOCAL_WARNING);
    AUTO_CLOSE int out_fd = fd_from_bytes(span_of(""), error);
    AUTO_CLOSE int err_fd = out_fd < 0 ? -1 : fd_from_bytes(span_of(""), error);
    g_auto(GStrv) words = make_selftest(postern, &isolation);
    const char *const *argv = (const char *const *)words;
    pid_t pid = err_fd < 0 ? -1
                           : spawn_start(&(Spawn){argv, (const char *const *)worker->env, "/",
                                                  (int[]){-1, out_fd, err_fd}, 3, true},
                                         error);
    return pid >= 0 && judge_selftest(spawn_wait(pid), out_fd, err_fd, error);
}

static bool open_worker(Worker *worker, Options *options, GError **error)
{
    if (!variable_files_load(error))
        return false;
    worker->token = g_strdup(g_getenv("POSTERN_TOKEN"));
    if (!options->server)
        return fail(error,
                    "a worker needs a server to take runs from: postern worker --server URL");
    if (options->slots < 1 || options->slots > SLOTS_MAX)
        return fail(error, "--slots takes a number from 1 to %d", SLOTS_MAX);
    if (!units_parse_duration(options->drain ?: "10m", &options->drain_ms, error))
        return fail_prefix(error, "--drain: ");
    g_autoptr(Client) client = client_new(options->server, worker->token, error);
    g_autoptr(Config) config = client ? operator_config_load(options->config, NULL, error) : NULL;
    g_autofree char *random = g_uuid_string_random(),
                    *host = g_utf8_make_valid(g_get_host_name(), -1);
    worker->name = g_strdup_printf("%.40s/%s", host, random);
    worker->url = options->server;
    worker->config_path = options->config;
    worker->slots = (unsigned)options->slots;
    worker->env = environment_for_jobs();
    return config && (worker->home = state_dir(error)) && take_directory(worker, error) &&
           check_sandbox(worker, config, error);
}

/* After the first signal the worker claims no more runs, and lets those that it has finish. After a
 * second signal, or when --drain has passed, it kills them and gives them back to the queue. */
static void main_loop(Worker *worker, const Options *options, const sigset_t *signals, int probes)
{
    GThread *claimer = g_thread_new("claim", worker_claim, worker),
            *renewer = g_thread_new("renew", worker_renew, worker);
    for (gint64 quit_us = G_MAXINT64; worker_kill_overdue(worker) > 0 || claimer;) {
        bool is_signalled = sigtimedwait(signals, NULL, &(struct timespec){0, TICK_NS}) > 0;
        probe_answer(worker, probes);
        if (claimer && (is_signalled || g_atomic_int_get(&worker->is_rejected))) {
            g_atomic_int_set(&worker->draining, true);
            log_event("worker_draining", "{s:i}", "runs", (int)worker_kill_overdue(worker));
            g_thread_join(g_steal_pointer(&claimer));
            quit_us = g_get_monotonic_time() + (gint64)options->drain_ms * 1000;
        } else if (is_signalled || g_get_monotonic_time() >= quit_us) {
            g_atomic_int_set(&worker->quitting, true);
        }
    }
    g_thread_join(renewer);
}

static int run_probe(const char *question)
{
    g_autoptr(GError) error = NULL;
    if (!probe_ask(question, &error))
        term_say("%s", error->message);
    return error != NULL;
}

int main(int argc G_GNUC_UNUSED, char **given)
{
#ifndef POSTERN_SANITIZED
    prctl(PR_SET_DUMPABLE, 0);
#endif
    (void)signal(SIGPIPE, SIG_IGN);
    g_auto(GStrv) argv = command_arguments("worker", given + 1);
    g_auto(Options) options = {.slots = 8};
    const GOptionEntry entries[] = {
        {"server", 0, 0, G_OPTION_ARG_FILENAME, &options.server,
         "Take runs from this server, with the token in $POSTERN_TOKEN", "URL"},
        {"slots", 0, 0, G_OPTION_ARG_INT, &options.slots, "The most runs at once", "8"},
        {"drain", 0, 0, G_OPTION_ARG_FILENAME, &options.drain,
         "How long runs may go on after a shutdown begins", "10m"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &options.config, "Read this, not your config.yaml",
         "FILE"},
        {"probe", 0, 0, G_OPTION_ARG_FILENAME, &options.probe,
         "Ask the workers that run here, and exit with 0 or 1", "alive|ready"},
        {NULL}};
    if (!command_parse(&argv, "", "Takes runs from a server, and runs them here.", entries))
        return EXIT_USAGE;
    if (options.probe)
        return run_probe(options.probe);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    fd_raise_limit();
    json_object_seed(0);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    g_autoptr(GError) error = NULL;
    g_auto(Worker) worker = {.attempts = g_hash_table_new(g_str_hash, g_str_equal)};
    AUTO_CLOSE int probes =
        !argv[1] && open_worker(&worker, &options, &error) ? probe_listen(&worker, &error) : -1;
    if (probes < 0) {
        term_say("%s", error ? error->message : "`postern worker` takes only options");
        return WORKER_EXIT_NO_RESTART;
    }
    worker_sweep(&worker);
    log_event("worker_ready", "{s:s, s:i}", "worker", worker.name, "slots", options.slots);
    main_loop(&worker, &options, &signals, probes);
    return worker.is_rejected ? WORKER_EXIT_NO_RESTART : 0;
}
