/* postern-ui, the program behind `postern ui`. It serves the team server's dashboard on
 * 127.0.0.1, but for the runs in this machine's state directory.
 *
 * It prints a sign-in URL with a random token, and whoever has that URL acts as the user.
 * Handlers read the runs' files directly, and run `postern` for most actions on a run
 * (subcommand.h). Sessions are kept in a temporary database, which is removed at exit. */
#include "base/tree.h"
#include "dashboard/browser.h"
#include "dashboard/catalog.h"
#include "dashboard/subcommand.h"
#include "dashboard/sweeper.h"
#include "server/auth/accounts.h"
#include "server/http/http.h"
#include "server/secrets/keyring.h"
#include "state/state.h"
#include "term/command.h"
#include "term/print.h"

#include <fcntl.h>

enum {
    REQUESTS_A_SECOND = 1000,
    NAME_DIGITS = 24,
};

static const NamedHandler *const handlers[] = {api_pages,       api_sessions, local_approvals,
                                               local_artifacts, local_events, local_files,
                                               local_runs,      local_self,   NULL};

typedef struct {
    int port;
    gboolean no_open;
} Options;

static bool parse(char ***argv, Options *options)
{
    const GOptionEntry entries[] = {{"port", 0, 0, G_OPTION_ARG_INT, &options->port,
                                     "The port to listen on, at 127.0.0.1; default: a free one",
                                     "N"},
                                    {"no-open", 0, 0, G_OPTION_ARG_NONE, &options->no_open,
                                     "Only print the address, and open no browser", NULL},
                                    {NULL}};
    if (!command_parse(argv, "", "Opens the dashboard on the runs of this machine.", entries))
        return false;
    const char *mistake = (*argv)[1] ? "`postern ui` takes only options"
                          : options->port < 0 || options->port > G_MAXUINT16
                              ? "--port must be a number from 1 to 65535"
                              : NULL;
    if (mistake)
        term_say("%s", mistake);
    return !mistake;
}

/* Creates the database, and returns the sign-in token. The database holds only sessions, and the
 * keys that protect them are never stored. */
static char *open_database(Server *server, GError **error)
{
    g_autofree char *path = g_build_filename(server->dir, "sessions.db", NULL);
    if (!(server->pool = db_pool_open(path, server->notifier, error)))
        return NULL;
    seal_key_make(&server->seal_key);
    seal_key_make(&server->mac_key);
    g_autoptr(Db) db = db_new(server->pool);
    const char *token = accounts_operator_token(server, db, false);
    return db_commit(db) || fail(error, "cannot set up the dashboard's session database: %s",
                                 db_failure(db)->message)
               ? g_strdup(token)
               : NULL;
}

/* Returns an origin with a random host name under .localhost. Browsers send a cookie to every
 * port of a host, so at plain "localhost" other local servers would get the session cookie. */
static char *make_origin(const Http *http)
{
    g_autofree char *random = keyring_new_token("");
    return g_strdup_printf("http://%.*s.localhost%s", NAME_DIGITS, random,
                           strrchr(http_url(http), ':'));
}

static bool announce(const Server *server, const char *token, const Options *options,
                     GError **error)
{
    g_autofree char *url = g_strconcat(server->site.origin, "/#/sign-in?token=", token, NULL);
    if (puts(url) < 0 || fflush(stdout) != 0)
        return fail_errno(error, "cannot print the address");
    g_autoptr(GError) cause = NULL;
    if (!options->no_open && browser_has_display() && !browser_open(server->dir, url, &cause))
        term_say("cannot start a browser (%s); open that address in a browser yourself",
                 cause->message);
    term_say("whoever has that address can act as you on your runs; Ctrl-C stops the dashboard");
    return true;
}

static bool serve(Local *local, const Options *options, const sigset_t *signals, GError **error)
{
    Server *server = &local->server;
    g_autofree char *address = g_strdup_printf("127.0.0.1:%d", options->port);
    g_autoptr(Http) http = http_listen(server, address, false, error);
    g_autofree char *token = http ? open_database(server, error) : NULL;
    if (!token || !(server->router = router_new(handlers, error)))
        return false;
    server->site.origin = make_origin(http);
    if (!http_start(http, NULL, NULL, error))
        return false;
    GThread *sweeper = sweeper_start(local);
    bool announced = announce(server, token, options, error);
    for (int number = 0; announced && number != SIGINT && number != SIGTERM;)
        number = sigwaitinfo(signals, NULL);
    server_stop(server);
    g_thread_join(sweeper);
    return announced;
}

/* Serves with the temporary files in a scratch directory. After a crash, the next `postern`
 * command removes that directory. */
static bool serve_in_scratch(Local *local, const Options *options, const sigset_t *signals,
                             GError **error)
{
    g_autoptr(Scratch) scratch = scratch_create(local->state, error);
    if (!scratch)
        return false;
    local->server.dir = g_strdup(scratch->path);
    bool served = serve(local, options, signals, error);
    g_clear_pointer(&local->server.pool, db_pool_free);
    return tree_remove(AT_FDCWD, scratch->path, served ? error : NULL) && served;
}

int main(int argc G_GNUC_UNUSED, char **given)
{
    g_auto(GStrv) argv = command_arguments("ui", given + 1);
    Options options = {0};
    if (!parse(&argv, &options))
        return EXIT_USAGE;
    sigset_t signals;
    Local local = {.catalog = catalog_new()};
    g_autoptr(GError) error = NULL;
    bool ready = server_init(&local.server, &signals) ||
                 fail(&error, "cannot initialise the libraries that the dashboard needs");
    local.server.is_local = true;
    local.server.limits.rate = REQUESTS_A_SECOND;
    bool served = ready && (local.state = state_dir(&error)) &&
                  (local.program = subcommand_find_program(&error)) &&
                  serve_in_scratch(&local, &options, &signals, &error);
    if (!served)
        term_say("%s", error->message);
    server_clear(&local.server);
    catalog_free(local.catalog);
    g_free(local.state);
    g_free(local.program);
    return served ? 0 : 1;
}
