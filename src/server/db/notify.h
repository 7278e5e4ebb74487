/* Lets the POSIX threads of one server process wait for news on a topic, which is any string
 * (see topics.h), so that they need not poll the database often. db_notify() is the usual
 * sender.
 *
 * A notification carries no data and is only a hint, since one from another server can be lost.
 * Every waiter must also check the database again after a timeout. */
#pragma once

#include <glib.h>

typedef struct Notifier Notifier;
typedef struct Listener Listener;

Notifier *notifier_new(void);
void notifier_free(Notifier *notifier);

/* Wakes every listener for `topic` in this process, or all listeners if `topic` is NULL. */
void notifier_notify(Notifier *notifier, const char *topic);

/* Starts listening for `topic`. Call it before first checking the database, so that no
 * notification falls between the check and the wait. */
Listener *notifier_listen(Notifier *notifier, const char *topic);

/* Waits for a notification or for the timeout. Returns at once if a notification has come since
 * the last wait. */
void listener_wait(Listener *listener, gint64 timeout_ms);

void listener_free(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_free)
