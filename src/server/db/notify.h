/* Wakes the threads of this process that wait for news of a topic. A ring is only a hint, so
 * whoever waits also looks again now and then. */
#pragma once

#include <glib.h>

typedef struct Notifier Notifier;
typedef struct Listener Listener;

Notifier *notifier_new(void);
void notifier_free(Notifier *notifier);

/* NULL rings every topic. */
void notifier_notify(Notifier *notifier, const char *topic);

/* Before the first look, so that no ring is missed. */
Listener *notifier_listen(Notifier *notifier, const char *topic);

/* Returns at once if it has rung since the last wait. */
void listener_wait(Listener *listener, gint64 timeout_ms);

void listener_free(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_free)
