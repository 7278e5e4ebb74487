/* postern-server, the program behind `postern serve`. It opens the database, starts the HTTP
 * server, the background tasks and the built-in worker, and then waits for a signal to shut
 * down. */
#include "base/fd.h"
#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "base/variable_files.h"
#include "policy/agents/preset.h"
#include "policy/config/isolation.h"
#include "server/auth/accounts.h"
#include "server/http/router.h"
#include "server/maintenance.h"
#include "server/own_worker.h"
#include "server/preview/gateway.h"
#include "server/preview/tunnel.h"
#include "server/secrets/keyring.h"
#include "state/operator_config.h"
#include "state/state.h"
#include "term/command.h"
#include "term/print.h"
#include "worker/protocol.h"

#include <fcntl.h>

enum {
    PEM_BYTES_MAX = 1 << 20,
    DEFAULT_SLOTS = 8,
};

static const NamedHandler *const handlers[] = {
    api_approvals, api_artifacts, api_events,  api_history, api_members, api_oauth,    api_pages,
    api_previews,  api_projects,  api_reports, api_runs,    api_secrets, api_sessions, api_slack,
    api_system,    api_threads,   api_webhook, api_workers, NULL};

typedef struct {
    char *public_url, *preview_url, *advertised;
    char *listen, *database, *config, *certificate, *key, *lease, *backoff, *retention, *drain;
    int slots, concurrency, rate, proxies;
    gboolean new_token;
} Options;

static void options_clear(Options *options)
{
    char *texts[] = {options->listen,      options->database,    options->config,
                     options->certificate, options->key,         options->lease,
                     options->backoff,     options->retention,   options->drain,
                     options->public_url,  options->preview_url, options->advertised};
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
        {"public-url", 0, 0, one, &options->public_url, "Where browsers find the dashboard", "URL"},
        {"preview-url", 0, 0, one, &options->preview_url,
         "Where browsers find previews, such as https://*.example.net", "URL"},
        {"advertise", 0, 0, one, &options->advertised,
         "This server's own URL for workers, if there are several servers", "URL"},
        {"config", 0, 0, one, &options->config, "Read this, not your config.yaml", "FILE"},
        {"tls-cert", 0, 0, one, &options->certificate, "Serve HTTPS, with this chain", "FILE"},
        {"tls-key", 0, 0, one, &options->key, "The private key for --tls-cert", "FILE"},
        {"slots", 0, 0, number, &options->slots,
         "Runs at once on the built-in worker; default: 8, or 0 with PostgreSQL", "N"},
        {"concurrency", 0, 0, number, &options->concurrency, "Runs at once for one installation",
         "8"},
        {"rate", 0, 0, number, &options->rate, "Requests a second for one token", "100"},
        {"proxies", 0, 0, number, &options->proxies, "Proxies in front that add to X-Forwarded-For",
         "0"},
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
            (*ms >= least_ms || fail(error, "the duration must be at least %" G_GUINT64_FORMAT "s",
                                     least_ms / 1000))) ||
           fail_prefix(error, "%s: ", flag);
}

static bool read_limits(const Options *options, ServerLimits *limits, GError **error)
{
    *limits = (ServerLimits){
        .concurrency = options->concurrency, .rate = options->rate, .proxies = options->proxies};
    if (limits->proxies < 0)
        return fail(
            error,
            "--proxies is the number of proxies in front of the server, and cannot be negative");
    if (!options->certificate != !options->key)
        return fail(error, "give both --tls-cert and --tls-key, or neither");
    return ((limits->concurrency > 0 && limits->rate > 0) ||
            fail(error, "--concurrency and --rate must be above zero")) &&
           read_duration("--lease", options->lease ?: "1m", 1000, &limits->lease_ms, error) &&
           read_duration("--backoff", options->backoff ?: "15s", 0, &limits->backoff_ms, error) &&
           read_duration("--retention", options->retention ?: "720h", 1000, &limits->retention_ms,
                         error) &&
           read_duration("--drain", options->drain ?: "0", 0, &(uint64_t){0}, error);
}

/* The admin token is printed before it is committed, so no token exists that nobody has seen. */
static bool open_database(Server *server, const Options *options, GError **error)
{
    g_autofree char *usual = g_build_filename(server->dir, "postern.db", NULL);
    if (options->database && strstr(options->database, "://") && !db_is_postgres(options->database))
        return fail(error, "--database takes a postgres:// URL, or the path of a file");
    if (!(server->pool = db_pool_open(options->database ?: usual, server->notifier, error)))
        return false;
    g_autoptr(Db) db = db_new(server->pool);
    if (!keyring_open(server, db, error))
        return false;
    const char *token = accounts_operator_token(server, db, options->new_token);
    if (token &&
        (printf(options->new_token ? "%s\n" : "The admin token, which is shown this once: %s\n",
                token) < 0 ||
         fflush(stdout) != 0))
        return fail_errno(error, "cannot print the admin token");
    return db_commit(db) || fail(error, "the database failed: %s", db_failure(db)->message);
}

/* An environment variable, or NULL if it is unset or empty. */
static const char *variable(const char *name)
{
    return *(g_getenv(name) ?: "") ? g_getenv(name) : NULL;
}

static bool read_site(Server *server, const Options *options, const char *url, GError **error)
{
    server->gateway = &gateway_route;
    g_autofree char *own =
        options->advertised ? site_read_origin(options->advertised, error) : NULL;
    if (options->advertised && !own)
        return fail_prefix(error, "--advertise: ");
    server->advertised = options->advertised;
    server->client_id = variable("POSTERN_GITHUB_CLIENT_ID");
    server->client_secret = variable("POSTERN_GITHUB_CLIENT_SECRET");
    if (!server->client_id != !server->client_secret)
        return fail(
            error,
            "set both POSTERN_GITHUB_CLIENT_ID and POSTERN_GITHUB_CLIENT_SECRET, or neither");
    return site_init(&server->site, url, options->public_url, options->preview_url, error) &&
           (server->site.origin || !server->client_id ||
            fail(error, "to sign in with GitHub, the server needs --public-url"));
}

static bool open_server(Server *server, const Options *options, GError **error)
{
    g_autofree char *state = read_limits(options, &server->limits, error) ? state_dir(error) : NULL;
    if (!state || !(server->config = operator_config_load(options->config, NULL, error)) ||
        !preset_check_own(server->config, error))
        return false;
    server->dir = g_build_filename(state, "server", NULL);
    server->forge =
        (Forge){forge_settings(server->config, NULL), server->dir, server->forge.stop_fd};
    server->webhook_secret = variable("POSTERN_WEBHOOK_SECRET");
    return file_make_dirs(server->dir, error) && (server->router = router_new(handlers, error)) &&
           open_database(server, options, error);
}

/* Restarts the built-in worker when it exits, until a signal ends the server. Signals are passed
 * on: the first lets the worker finish its runs, and a second makes it give them back to the
 * queue. */
static bool supervise(Server *server, OwnWorker *worker, const sigset_t *signals, GError **error)
{
    for (bool is_ending = false; !is_ending || worker->pid;) {
        int number = sigtimedwait(signals, NULL, &(struct timespec){1});
        if (number == SIGTERM || number == SIGINT) {
            is_ending = true;
            log_event("draining", "{}");
            if (worker->pid)
                kill(worker->pid, SIGTERM);
        }
        preview_tunnel_sweep(server);
        int status = own_worker_reap(worker);
        if (status == WORKER_EXIT_NO_RESTART)
            return fail(error,
                        "the built-in worker cannot start sandboxes on this machine; run `postern "
                        "doctor` to see why, or pass --slots 0 to serve without it");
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
    g_autoptr(Http) http =
        http_listen(server, options->listen ?: "127.0.0.1:8640", key != NULL, error);
    if (!http || !read_site(server, options, http_url(http), error) ||
        !http_start(http, key ? certificate->str : NULL, key ? key->str : NULL, error))
        return false;
    bool is_shared = options->database && db_is_postgres(options->database);
    OwnWorker worker = {options->config, options->drain,
                        options->slots >= 0 ? options->slots
                        : is_shared         ? 0
                                            : DEFAULT_SLOTS};
    GPtrArray *maintenance = maintenance_start(server);
    log_event("listening", "{s:s, s:s, s:i}", "url", http_url(http), "database",
              is_shared ? "postgresql" : "sqlite", "slots", worker.slots);
    bool served = (worker.slots == 0 || own_worker_start(&worker, server, error)) &&
                  supervise(server, &worker, signals, error);
    pthread_sigmask(SIG_UNBLOCK, signals, NULL);
    server_stop(server);
    for (; g_atomic_int_get(&server->upgraded) > 0; g_usleep(10 * 1000L))
        preview_tunnel_sweep(server);
    g_clear_pointer(&http, http_stop);
    own_worker_clear(&worker);
    maintenance_finish(maintenance);
    return served;
}

int main(int argc G_GNUC_UNUSED, char **given)
{
    g_auto(GStrv) argv = command_arguments("serve", given + 1);
    g_auto(Options) options = {.slots = -1, .concurrency = 8, .rate = 100};
    if (!parse(&argv, &options))
        return EXIT_USAGE;
    if (argv[1]) {
        term_say("`postern serve` takes only options");
        return EXIT_USAGE;
    }
    sigset_t signals;
    g_auto(Server) server = {0};
    if (!server_init(&server, &signals))
        return 1;
    g_autoptr(GError) error = NULL;
    bool is_loaded = variable_files_load(&error);
    options.database = options.database ?: g_strdup(variable("POSTERN_DATABASE"));
    if (is_loaded && open_server(&server, &options, &error) &&
        (options.new_token || serve(&server, &options, &signals, &error)))
        return 0;
    term_say("%s", error->message);
    return 1;
}
