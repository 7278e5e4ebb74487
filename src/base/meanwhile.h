/* A callback for work that must go on while a function blocks, such as watching a run's limits
 * while the supervisor waits for the edge. A function that takes a Meanwhile calls it at short
 * intervals while it waits. */
#pragma once

#include <stdbool.h>

typedef struct {
    /* Returns false to ask the waiting function to give up, which that function may ignore. */
    bool (*run)(void *data);
    void *data;
} Meanwhile;

/* Calls the callback, and returns its result. Returns true if `meanwhile` is NULL. */
static inline bool meanwhile_run(const Meanwhile *meanwhile)
{
    return !meanwhile || meanwhile->run(meanwhile->data);
}
