/* Wakes the threads of this process that wait for news of a topic. A ring is only a hint, so
 * whoever waits also looks again now and then. */
#pragma once

#include <glib.h>

typedef struct Bell Bell;
typedef struct Listener Listener;

Bell *bell_new(void);
void bell_free(Bell *bell);

/* NULL rings every topic. */
void bell_ring(Bell *bell, const char *topic);

/* Before the first look, so that no ring is missed. */
Listener *bell_listen(Bell *bell, const char *topic);

/* Returns at once if it has rung since the last wait. */
void listener_wait(Listener *listener, gint64 timeout_ms);

void listener_free(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_free)
