#include "server/db/notify.h"

#include <stdbool.h>

struct Notifier {
    GMutex lock;
    GHashTable *topics; /* to a GPtrArray of Listener */
};

struct Listener {
    Notifier *notifier;
    char *topic;
    GCond woken;
    bool is_notified;
};

Notifier *notifier_new(void)
{
    Notifier *notifier = g_new0(Notifier, 1);
    notifier->topics =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return notifier;
}

void notifier_free(Notifier *notifier)
{
    g_hash_table_unref(notifier->topics);
    g_free(notifier);
}

static void wake(void *topic G_GNUC_UNUSED, void *value, void *data G_GNUC_UNUSED)
{
    const GPtrArray *listeners = value;
    for (guint i = 0; listeners && i < listeners->len; i++) {
        Listener *listener = listeners->pdata[i];
        listener->is_notified = true;
        g_cond_signal(&listener->woken);
    }
}

void notifier_notify(Notifier *notifier, const char *topic)
{
    g_mutex_lock(&notifier->lock);
    if (topic)
        wake(NULL, g_hash_table_lookup(notifier->topics, topic), NULL);
    else
        g_hash_table_foreach(notifier->topics, wake, NULL);
    g_mutex_unlock(&notifier->lock);
}

Listener *notifier_listen(Notifier *notifier, const char *topic)
{
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){notifier, g_strdup(topic)};
    g_cond_init(&listener->woken);
    g_mutex_lock(&notifier->lock);
    if (!g_hash_table_contains(notifier->topics, topic))
        g_hash_table_insert(notifier->topics, g_strdup(topic), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(notifier->topics, topic), listener);
    g_mutex_unlock(&notifier->lock);
    return listener;
}

void listener_wait(Listener *listener, gint64 timeout_ms)
{
    gint64 until_us = g_get_monotonic_time() + timeout_ms * 1000;
    g_mutex_lock(&listener->notifier->lock);
    while (!listener->is_notified &&
           g_cond_wait_until(&listener->woken, &listener->notifier->lock, until_us))
        continue;
    listener->is_notified = false;
    g_mutex_unlock(&listener->notifier->lock);
}

void listener_free(Listener *listener)
{
    Notifier *notifier = listener->notifier;
    g_mutex_lock(&notifier->lock);
    GPtrArray *listeners = g_hash_table_lookup(notifier->topics, listener->topic);
    g_ptr_array_remove_fast(listeners, listener);
    if (listeners->len == 0)
        g_hash_table_remove(notifier->topics, listener->topic);
    g_mutex_unlock(&notifier->lock);
    g_cond_clear(&listener->woken);
    g_free(listener->topic);
    g_free(listener);
}
