/* postern-server, which is `postern serve`. */
#include "base/fd.h"
#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/ui.h"
#include "policy/preset.h"
#include "run/run_policy.h"
#include "run/state.h"
#include "server/chores.h"
#include "server/founding.h"
#include "server/keyring.h"
#include "server/own_worker.h"
#include "server/router.h"
#include "worker/protocol.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <signal.h>
#include <sodium.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum {
    PEM_BYTES_MAX = 1 << 20,
    DEFAULT_SLOTS = 8,
};

typedef struct {
    char *listen, *database, *config, *certificate, *key, *lease, *backoff, *retention, *drain;
    int slots, concurrency, rate;
    gboolean new_token;
} Options;

static void options_clear(Options *options)
{
    char *texts[] = {options->listen,      options->database,  options->config,
                     options->certificate, options->key,       options->lease,
                     options->backoff,     options->retention, options->drain};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse(char ***argv, Options *options)
{
    const GOptionArg one = G_OPTION_ARG_FILENAME, number = G_OPTION_ARG_INT;
    const GOptionEntry entries[] = {
        {"listen", 0, 0, one, &options->listen, "Default: 127.0.0.1:8640", "ADDRESS:PORT"},
        {"database", 0, 0, one, &options->database,
         "Default: $POSTERN_DATABASE, or SQLite in the state directory", "postgres://...|FILE"},
        {"config", 0, 0, one, &options->config, "Read this, not your config.yaml", "FILE"},
        {"tls-cert", 0, 0, one, &options->certificate, "Serve HTTPS, with this chain", "FILE"},
        {"tls-key", 0, 0, one, &options->key, "And this key", "FILE"},
        {"slots", 0, 0, number, &options->slots,
         "Runs at once on the built-in worker; default: 8, or 0 with PostgreSQL", "N"},
        {"concurrency", 0, 0, number, &options->concurrency, "Runs at once for one installation",
         "8"},
        {"rate", 0, 0, number, &options->rate, "Requests a second for one token", "100"},
        {"retention", 0, 0, one, &options->retention, "How long a run is kept after its end",
         "720h"},
        {"lease", 0, 0, one, &options->lease, "How long a worker may be silent", "1m"},
        {"backoff", 0, 0, one, &options->backoff, "The wait before a second attempt", "15s"},
        {"drain", 0, 0, one, &options->drain,
         "How long the built-in worker's runs may go on at a shutdown", "10m"},
        {"new-token", 0, 0, G_OPTION_ARG_NONE, &options->new_token,
         "Print a new token for the operator, and exit", NULL},
        {NULL}};
    return command_parse(argv, "", "Serves a team: webhooks, a queue of runs, and an API.",
                         entries);
}

static bool read_duration(const char *flag, const char *text, uint64_t least_ms, uint64_t *ms,
                          GError **error)
{
    return (units_parse_duration(text, ms, error) &&
            (*ms >= least_ms || fail(error, "it is too short"))) ||
           fail_prefix(error, "%s: ", flag);
}

static bool read_limits(const Options *options, ServerLimits *limits, GError **error)
{
    *limits = (ServerLimits){.concurrency = options->concurrency, .rate = options->rate};
    if (!options->certificate != !options->key)
        return fail(error, "--tls-cert and --tls-key go together");
    return ((limits->concurrency > 0 && limits->rate > 0) ||
            fail(error, "--concurrency and --rate must be above zero")) &&
           read_duration("--lease", options->lease ?: "1m", 1000, &limits->lease_ms, error) &&
           read_duration("--backoff", options->backoff ?: "15s", 0, &limits->backoff_ms, error) &&
           read_duration("--retention", options->retention ?: "720h", 1000, &limits->retention_ms,
                         error) &&
           read_duration("--drain", options->drain ?: "0", 0, &(uint64_t){0}, error);
}

static void server_clear(Server *server)
{
    g_clear_pointer(&server->pool, db_pool_free);
    g_clear_pointer(&server->router, router_free);
    bell_free(server->bell);
    config_free(server->config);
    json_decref(server->forge.settings);
    json_decref(server->counters);
    json_decref(server->streams);
    g_hash_table_unref(server->buckets);
    g_free(server->dir);
    g_free(server->own_worker);
    g_free(server->app_login);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Server, server_clear)

/* The first token is printed before it is committed, so that there is none that nobody has seen. */
static bool open_database(Server *server, const Options *options, GError **error)
{
    g_autofree char *usual = g_build_filename(server->dir, "postern.db", NULL);
    if (options->database && strstr(options->database, "://") && !db_is_postgres(options->database))
        return fail(error, "--database takes a postgres:// URL, or the path of a file");
    if (!(server->pool = db_pool_open(options->database ?: usual, server->bell, error)))
        return false;
    g_autoptr(Db) db = db_new(server->pool);
    if (!keyring_open(server, db, error))
        return false;
    const char *token = founding_operator(server, db, options->new_token);
    if (token &&
        (printf(options->new_token ? "%s\n" : "The admin token, which is shown this once: %s\n",
                token) < 0 ||
         fflush(stdout) != 0))
        return fail_errno(error, "cannot print the admin token");
    return db_commit(db) || fail(error, "the database: %s", db_failure(db)->message);
}

static bool open_server(Server *server, const Options *options, GError **error)
{
    g_autofree char *state = read_limits(options, &server->limits, error) ? state_dir(error) : NULL;
    if (!state || !(server->config = run_policy_config(options->config, NULL, error)) ||
        !preset_check_own(server->config, error))
        return false;
    server->dir = g_build_filename(state, "server", NULL);
    server->forge =
        (Forge){forge_settings(server->config, NULL), server->dir, eventfd(0, EFD_CLOEXEC)};
    const char *secret = g_getenv("POSTERN_WEBHOOK_SECRET");
    server->webhook_secret = secret && *secret ? secret : NULL;
    return file_make_dirs(server->dir, error) && (server->router = router_new(error)) &&
           open_database(server, options, error);
}

/* The first signal drains the built-in worker, and a second has it give its runs back. */
static bool attend(Server *server, OwnWorker *worker, const sigset_t *signals, GError **error)
{
    for (bool is_ending = false; !is_ending || worker->pid;) {
        int number = sigtimedwait(signals, NULL, &(struct timespec){1});
        if (number == SIGTERM || number == SIGINT) {
            is_ending = true;
            log_event("draining", "{}");
            if (worker->pid)
                kill(worker->pid, SIGTERM);
        }
        int status = own_worker_reap(worker);
        if (status == WORKER_EXIT_UNFIT)
            return fail(error,
                        "the built-in worker cannot work here; to serve without it: --slots 0");
        if (status >= 0 && !is_ending)
            log_event("worker_ended", "{s:i}", "status", status);
        if (number < 0 && !is_ending && worker->slots > 0 && !worker->pid &&
            !own_worker_start(worker, server, error))
            return false;
    }
    return true;
}

static bool serve(Server *server, const Options *options, const sigset_t *signals, GError **error)
{
    g_autoptr(GString) certificate =
        options->key ? file_read(AT_FDCWD, options->certificate, PEM_BYTES_MAX, error) : NULL;
    g_autoptr(GString) key =
        certificate ? file_read(AT_FDCWD, options->key, PEM_BYTES_MAX, error) : NULL;
    if (options->key && !key)
        return false;
    Http *http = http_start(server, options->listen ?: "127.0.0.1:8640",
                            key ? certificate->str : NULL, key ? key->str : NULL, error);
    if (!http)
        return false;
    bool is_shared = options->database && db_is_postgres(options->database);
    OwnWorker worker = {options->config, options->drain,
                        options->slots >= 0 ? options->slots
                        : is_shared         ? 0
                                            : DEFAULT_SLOTS};
    GPtrArray *chores = chores_start(server);
    log_event("listening", "{s:s, s:s, s:i}", "url", http_url(http), "database",
              is_shared ? "postgresql" : "sqlite", "slots", worker.slots);
    bool served = (worker.slots == 0 || own_worker_start(&worker, server, error)) &&
                  attend(server, &worker, signals, error);
    pthread_sigmask(SIG_UNBLOCK, signals, NULL);
    g_atomic_int_set(&server->stopping, true);
    eventfd_write(server->forge.stop_fd, 1);
    bell_ring(server->bell, NULL);
    http_stop(http);
    own_worker_clear(&worker);
    chores_finish(chores);
    return served;
}

static void prepare_process(sigset_t *signals)
{
#ifndef POSTERN_SANITIZED
    prctl(PR_SET_DUMPABLE, 0);
#endif
    (void)signal(SIGPIPE, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    sigemptyset(signals);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGCHLD);
    json_object_seed(0);
}

int main(int argc G_GNUC_UNUSED, char **given)
{
    sigset_t signals;
    prepare_process(&signals);
    g_auto(GStrv) argv = command_arguments("serve", given + 1);
    g_auto(Options) options = {.slots = -1, .concurrency = 8, .rate = 100};
    if (!parse(&argv, &options))
        return EXIT_USAGE;
    if (argv[1]) {
        ui_say("`postern serve` takes only options");
        return EXIT_USAGE;
    }
    if (sodium_init() < 0 || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return 1;
    if (!options.database && *(g_getenv("POSTERN_DATABASE") ?: ""))
        options.database = g_strdup(g_getenv("POSTERN_DATABASE"));
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    g_autoptr(GError) error = NULL;
    g_auto(Server) server = {.bell = bell_new(),
                             .buckets =
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                             .streams = json_object(),
                             .counters = json_pack("{s:i}", "postern_leases_lost_total", 0)};
    if (open_server(&server, &options, &error) &&
        (options.new_token || serve(&server, &options, &signals, &error)))
        return 0;
    ui_say("%s", error->message);
    return 1;
}
