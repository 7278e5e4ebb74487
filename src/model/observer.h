/* How a run tells its owner what is going on. */
#pragma once

#include "base/error.h"

typedef struct {
    /* What may take a while, such as "preparing the workspace"; NULL when that is over. */
    void (*busy)(void *data, const char *activity);
    /* Must not block: the run's limits wait for it. The text may come from the run. */
    void (*notice)(void *data, const char *text);
    void *data;
    /* Warns that a login will be inside the sandbox. False unless that is accepted. */
    bool (*accept_exposure)(bool flagged, GError **error);
    /* As notice, for what is said however quiet the run was asked to be. */
    void (*warn)(void *data, const char *text);
    /* Says `text` and asks the user, if there is one to ask. May be NULL. */
    bool (*confirm)(const char *text, const char *question);
} Observer;

/* Says what must not be missed, even in the middle of a step. */
static inline void observer_warn(const Observer *observer, const char *text)
{
    observer->busy(observer->data, NULL);
    (observer->warn ?: observer->notice)(observer->data, text);
}
