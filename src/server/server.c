#include "server/server.h"

#include "base/fd.h"
#include "state/state.h"

#include <curl/curl.h>
#include <sodium.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>

G_DEFINE_QUARK(postern - refusal, server_refusal)

void *refuse_as(GError **error, int status)
{
    if (error && *error) {
        (*error)->domain = REFUSAL;
        (*error)->code = status;
    }
    return NULL;
}

int refusal_status(const GError *error)
{
    return error->domain == REFUSAL ? error->code : 400;
}

bool server_init(Server *server, sigset_t *signals)
{
#ifndef POSTERN_SANITIZED
    prctl(PR_SET_DUMPABLE, 0);
#endif
    (void)signal(SIGPIPE, SIG_IGN);
    fd_raise_limit();
    sigemptyset(signals);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, signals, NULL);
    json_object_seed(0);
    *server = (Server){.forge.stop_fd = eventfd(0, EFD_CLOEXEC),
                       .notifier = notifier_new(),
                       .by_id = throttle_new(),
                       .by_address = throttle_new(),
                       .streams = json_object(),
                       .counters = json_pack("{s:i}", "postern_leases_lost_total", 0)};
    return sodium_init() >= 0 && curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

void server_clear(Server *server)
{
    g_clear_pointer(&server->pool, db_pool_free);
    g_clear_pointer(&server->router, router_free);
    notifier_free(server->notifier);
    config_free(server->config);
    json_decref(server->forge.settings);
    json_decref(server->counters);
    json_decref(server->streams);
    throttle_free(server->by_id);
    throttle_free(server->by_address);
    site_clear(&server->site);
    g_free(server->dir);
    g_free(server->own_worker);
    g_free(server->app_login);
}

void server_stop(Server *server)
{
    g_atomic_int_set(&server->stopping, true);
    eventfd_write(server->forge.stop_fd, 1);
    notifier_notify(server->notifier, NULL);
}

bool server_is_stopping(const Server *server)
{
    return g_atomic_int_get(&server->stopping);
}

const char *server_new_id(Server *server, Db *db)
{
    g_mutex_lock(&server->lock);
    server->last_id_us = MAX(server->last_id_us + 1, g_get_real_time());
    g_autofree char *id = state_id_at(server->last_id_us);
    g_mutex_unlock(&server->lock);
    return json_string_value(db_keep(db, json_string(id)));
}

void server_count(Server *server, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *name = g_strdup_vprintf(format, args);
    va_end(args);
    g_mutex_lock(&server->lock);
    json_object_set_new(server->counters, name,
                        json_integer(json_get_integer(server->counters, name) + 1));
    g_mutex_unlock(&server->lock);
}

json_int_t server_count_stream(Server *server, const char *owner, int change)
{
    if (!owner)
        return 0;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&server->lock);
    json_int_t count = json_get_integer(server->streams, owner) + change;
    if (count == 0)
        json_object_del(server->streams, owner);
    else
        json_object_set_new(server->streams, owner, json_integer(count));
    return count;
}
