/* What the threads of one server share. All that must outlive the process is in the database. */
#pragma once

#include "forge/client.h"
#include "server/db/db.h"
#include "server/http/route.h"
#include "server/http/site.h"
#include "server/http/throttle.h"
#include "vault/seal.h"

#include <signal.h>

typedef struct {
    uint64_t lease_ms;
    uint64_t backoff_ms; /* before a second attempt; four times that before a third */
    uint64_t retention_ms;
    int concurrency; /* of one installation */
    int rate;        /* requests a second, of one token */
    int proxies;     /* in front, which are trusted to say whose request it is */
} ServerLimits;

typedef struct Server {
    char *dir;
    Config *config;
    Forge forge; /* its stop_fd is readable once the server is stopping */
    ServerLimits limits;
    Throttle *by_id; /* for server/http/rates.h */
    Throttle *by_address;
    Notifier *bell;
    DbPool *pool;
    Router *router;
    SealKey seal_key;
    SealKey mac_key;
    const char *webhook_secret; /* from the environment; or NULL */
    char *own_worker;           /* the hash of the built-in worker's token; or NULL */
    Site site;
    const Route *gateway;   /* for all that comes to a preview's origin */
    const char *advertised; /* where workers reach this very server; or NULL */
    gint upgraded;          /* connections */
    const char *client_id;  /* for signing in with GitHub: both, or neither */
    const char *client_secret;
    bool is_local; /* `postern ui`, whose handlers find their runs themselves */
    gint stopping;

    GMutex lock; /* for the rest */
    char *app_login;
    json_t *counters;
    json_t *streams;      /* by workspace */
    GQueue spare_tunnels; /* those at rest, newest first */
    gint64 last_id_us;
} Server;

/* Prepares the process too, and blocks the `signals` that end it or a child. */
bool server_init(Server *server, sigset_t *signals);
void server_clear(Server *server);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Server, server_clear)

/* Has every wait and every stream end. */
void server_stop(Server *server);

bool server_is_stopping(const Server *server);

/* The session owns it. */
const char *server_new_id(Server *server, Db *db);

/* Adds one to a counter, which is named as Prometheus prints it. */
void server_count(Server *server, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds to the number of streams that a workspace or a share link has open, and returns it. `owner`
 * is its id, or NULL for a worker's streams, which are not counted. */
json_int_t server_count_stream(Server *server, const char *owner, int change);

/* The code of such an error is an HTTP status. */
#define REFUSAL (server_refusal_quark())
GQuark server_refusal_quark(void);

#define refuse(error, status, ...) (g_set_error(error, REFUSAL, status, __VA_ARGS__), (void *)NULL)

/* Gives an error that is set this status, and returns NULL. */
void *refuse_as(GError **error, int status);

int refusal_status(const GError *error);
