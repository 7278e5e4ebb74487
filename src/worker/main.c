/* postern-worker, which is `postern worker`. */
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
    PROBES = 3, /* those that make_selftest() names */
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

/* The built-in worker starts with the server's environment. */
static char **environment_for_jobs(void)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **entry = environ; *entry; entry++)
        if (!g_regex_match_simple("^(POSTERN_|PG[A-Z]+=|AWS_|GH_|GITHUB_)", *entry, G_REGEX_RAW, 0))
            g_strv_builder_add(kept, *entry);
    return g_strv_builder_end(kept);
}

/* The first that no other worker has. Its lock lasts as long as this process. */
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
        g_strv_builder_add_many(words, "--isolation", isolation_name(isolation->kind), NULL);
    if (isolation_is_vm(isolation->kind) && isolation->emulate)
        g_strv_builder_add(words, "--emulate");
    g_autofree char *kernel =
        isolation->kernel ? g_canonicalize_filename(isolation->kernel, NULL) : NULL;
    if (isolation_is_vm(isolation->kind) && kernel)
        g_strv_builder_add_many(words, "--vm-kernel", kernel, NULL);
    g_strv_builder_add_many(words, "allowed-host", "unlisted-name", "ssh-key", NULL);
    return g_strv_builder_end(words);
}

/* It offers the server those walls that it has checked. */
static bool check_walls(Worker *worker, const Config *config, GError **error)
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
    g_auto(GStrv) words = make_selftest(postern, &isolation);
    const char *const *argv = (const char *const *)words;
    pid_t pid = out_fd < 0 ? -1
                           : spawn_start(&(Spawn){argv, (const char *const *)worker->env, "/",
                                                  (int[]){-1, out_fd, out_fd}, 3, true},
                                         error);
    if (pid < 0)
        return false;
    int status = spawn_wait(pid);
    lseek(out_fd, 0, SEEK_SET);
    g_autoptr(GString) said = fd_read_all(out_fd, 1 << 20, NULL);
    g_autoptr(json_t) report = said ? json_parse(span_of_string(said), NULL) : NULL;
    /* A probe that was skipped has shown nothing. */
    return (status == 0 && json_get_integer(json_object_get(report, "totals"), "ok") == PROBES) ||
           fail(error,
                "the sandbox did not pass its check here, so no run is taken; see `postern doctor` "
                "and `postern selftest`\n%s",
                said ? g_strstrip(said->str) : "");
}

static bool open_worker(Worker *worker, Options *options, GError **error)
{
    if (!variable_files_load(error))
        return false;
    worker->token = g_strdup(g_getenv("POSTERN_TOKEN"));
    if (!options->server)
        return fail(error, "name the server: postern worker --server URL");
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
           check_walls(worker, config, error);
}

/* The first signal lets its runs finish, and a second gives them back. */
static void attend(Worker *worker, const Options *options, const sigset_t *signals, int probes)
{
    GThread *claimer = g_thread_new("claim", worker_claim, worker),
            *renewer = g_thread_new("renew", worker_renew, worker);
    for (gint64 quit_us = G_MAXINT64; worker_fence(worker) > 0 || claimer;) {
        bool is_signalled = sigtimedwait(signals, NULL, &(struct timespec){0, TICK_NS}) > 0;
        probe_answer(worker, probes);
        if (claimer && (is_signalled || g_atomic_int_get(&worker->unfit))) {
            g_atomic_int_set(&worker->draining, true);
            log_event("worker_draining", "{s:i}", "runs", (int)worker_fence(worker));
            g_thread_join(g_steal_pointer(&claimer));
            quit_us = g_get_monotonic_time() + (gint64)options->drain_ms * 1000;
        } else if (is_signalled || g_get_monotonic_time() >= quit_us) {
            g_atomic_int_set(&worker->quitting, true);
        }
    }
    g_thread_join(renewer);
}

static int ask(const char *question)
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
        {"server", 0, 0, G_OPTION_ARG_FILENAME, &options.server, "Its token is in $POSTERN_TOKEN",
         "URL"},
        {"slots", 0, 0, G_OPTION_ARG_INT, &options.slots, "Runs at once", "8"},
        {"drain", 0, 0, G_OPTION_ARG_FILENAME, &options.drain,
         "How long its runs may go on at a shutdown", "10m"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &options.config, "Read this, not your config.yaml",
         "FILE"},
        {"probe", 0, 0, G_OPTION_ARG_FILENAME, &options.probe,
         "Ask the workers that run here, and exit with 0 or 1", "alive|ready"},
        {NULL}};
    if (!command_parse(&argv, "", "Takes runs from a server, and runs them here.", entries))
        return EXIT_USAGE;
    if (options.probe)
        return ask(options.probe);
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
        return WORKER_EXIT_UNFIT;
    }
    worker_sweep(&worker);
    log_event("worker_ready", "{s:s, s:i}", "worker", worker.name, "slots", options.slots);
    attend(&worker, &options, &signals, probes);

    return worker.unfit ? WORKER_EXIT_UNFIT : 0;
}
