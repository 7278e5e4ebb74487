#include "server/db/notify.h"

#include <stdbool.h>

struct Bell {
    GMutex lock;
    GHashTable *topics; /* to a GPtrArray of Listener */
};

struct Listener {
    Bell *bell;
    char *topic;
    GCond woken;
    bool has_rung;
};

Bell *bell_new(void)
{
    Bell *bell = g_new0(Bell, 1);
    bell->topics =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return bell;
}

void bell_free(Bell *bell)
{
    g_hash_table_unref(bell->topics);
    g_free(bell);
}

static void wake(void *topic G_GNUC_UNUSED, void *value, void *data G_GNUC_UNUSED)
{
    const GPtrArray *listeners = value;
    for (guint i = 0; listeners && i < listeners->len; i++) {
        Listener *listener = listeners->pdata[i];
        listener->has_rung = true;
        g_cond_signal(&listener->woken);
    }
}

void bell_ring(Bell *bell, const char *topic)
{
    g_mutex_lock(&bell->lock);
    if (topic)
        wake(NULL, g_hash_table_lookup(bell->topics, topic), NULL);
    else
        g_hash_table_foreach(bell->topics, wake, NULL);
    g_mutex_unlock(&bell->lock);
}

Listener *bell_listen(Bell *bell, const char *topic)
{
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){bell, g_strdup(topic)};
    g_cond_init(&listener->woken);
    g_mutex_lock(&bell->lock);
    if (!g_hash_table_contains(bell->topics, topic))
        g_hash_table_insert(bell->topics, g_strdup(topic), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(bell->topics, topic), listener);
    g_mutex_unlock(&bell->lock);
    return listener;
}

void listener_wait(Listener *listener, gint64 timeout_ms)
{
    gint64 until_us = g_get_monotonic_time() + timeout_ms * 1000;
    g_mutex_lock(&listener->bell->lock);
    while (!listener->has_rung &&
           g_cond_wait_until(&listener->woken, &listener->bell->lock, until_us))
        continue;
    listener->has_rung = false;
    g_mutex_unlock(&listener->bell->lock);
}

void listener_free(Listener *listener)
{
    Bell *bell = listener->bell;
    g_mutex_lock(&bell->lock);
    GPtrArray *listeners = g_hash_table_lookup(bell->topics, listener->topic);
    g_ptr_array_remove_fast(listeners, listener);
    if (listeners->len == 0)
        g_hash_table_remove(bell->topics, listener->topic);
    g_mutex_unlock(&bell->lock);
    g_cond_clear(&listener->woken);
    g_free(listener->topic);
    g_free(listener);
}
