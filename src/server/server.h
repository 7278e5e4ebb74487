/* The state that all the POSIX threads of one server process share, and the errors with which
 * the server refuses a request. `postern serve` and `postern ui` each have one Server.
 *
 * Everything that must outlive the process is in the database, so a server can be restarted at
 * any time and several servers can share one database. */
#pragma once

#include "forge/client.h"
#include "server/db/db.h"
#include "server/http/route.h"
#include "server/http/site.h"
#include "server/http/throttle.h"
#include "vault/seal.h"

#include <signal.h>

/* The limits that the flags of `postern serve` set. */
typedef struct {
    uint64_t lease_ms;   /* how long a worker may be silent before it loses a run */
    uint64_t backoff_ms; /* the wait before a run's second attempt; 4 times that before its third */
    uint64_t retention_ms; /* how long a run is kept after it has ended */
    int concurrency;       /* runs at once for one GitHub App installation */
    int rate;              /* requests a second for one API token */
    int proxies;           /* how many proxies in front are trusted to add to X-Forwarded-For */
} ServerLimits;

typedef struct Server {
    char *dir; /* the server's own state directory */
    Config *config;
    Forge forge; /* the GitHub client; its stop_fd is readable once stopping */
    ServerLimits limits;
    Throttle *by_id;      /* rate limits by token or run; see server/http/rates.h */
    Throttle *by_address; /* rate limits by the client's IP address */
    Notifier *notifier;
    DbPool *pool;
    Router *router;
    SealKey seal_key;           /* for keyring_seal() */
    SealKey mac_key;            /* for keyring_mac() */
    const char *webhook_secret; /* from $POSTERN_WEBHOOK_SECRET, or NULL */
    char *own_worker;           /* the hash of the built-in worker's token; or NULL */
    Site site;
    const Route *gateway;   /* serves every request to a preview's host name */
    const char *advertised; /* this server's own URL for workers, or NULL */
    gint upgraded;          /* how many upgraded connections are open */
    const char *client_id;  /* with client_secret, for GitHub sign-in; or both NULL */
    const char *client_secret;
    /* true in `postern ui`, whose handlers look up runs themselves, outside the database */
    bool is_local;
    gint stopping;

    GMutex lock;          /* guards the members below */
    char *app_login;      /* the GitHub App's login, once it is known */
    json_t *counters;     /* see server_count() */
    json_t *streams;      /* see server_count_stream() */
    GQueue spare_tunnels; /* preview tunnels that are not in use, newest first */
    gint64 last_id_us;    /* the time in the last id from server_new_id() */
} Server;

/* Initializes `server`, and prepares the process: its libraries, its limit on open files, and no
 * core dumps. Blocks SIGTERM, SIGINT and SIGCHLD, and stores that set in `signals` for the
 * caller to wait on. */
bool server_init(Server *server, sigset_t *signals);
void server_clear(Server *server);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Server, server_clear)

/* Begins the shutdown: every wait and every streamed reply in the process ends soon. */
void server_stop(Server *server);

bool server_is_stopping(const Server *server);

/* Returns a new id for a database row. Ids sort by the time they were made. `db` owns the
 * string. */
const char *server_new_id(Server *server, Db *db);

/* Adds one to a metric. `format` gives its name with its labels, as Prometheus prints them. */
void server_count(Server *server, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds `change` to the number of streamed replies that `owner` has open, and returns the new
 * number. `owner` is the id of a team workspace or of an artifact's share link. It is NULL for a
 * worker's streams, which are not counted. */
json_int_t server_count_stream(Server *server, const char *owner, int change);

/* The domain of errors that refuse a request. The code is the HTTP status to reply with, and the
 * message is shown to the client. */
#define REFUSAL (server_refusal_quark())
GQuark server_refusal_quark(void);

/* Sets a REFUSAL error and evaluates to NULL: `return refuse(error, 404, ...)`. */
#define refuse(error, status, ...) (g_set_error(error, REFUSAL, status, __VA_ARGS__), (void *)NULL)

/* Turns *error, if it is set, into a REFUSAL with this HTTP status. Returns NULL. */
void *refuse_as(GError **error, int status);

/* The HTTP status for `error`: its code if it is a REFUSAL, and otherwise 400. */
int refusal_status(const GError *error);
