/* A connection to a live thread's supervisor. */
#pragma once

#include "base/secret.h"

#define THREAD_SOCKET "thread"

/* Its answer to one of the messages of run/monitor/thread_service.h. Starts as THREAD_LINE_CLOSED.
 */
typedef struct {
    int connection;
    GPtrArray *secrets; /* those that the sandbox can read */
    int session;        /* for "exec" */
} ThreadLine;

#define THREAD_LINE_CLOSED \
    {                      \
        -1, NULL, -1       \
    }

/* False if no supervisor answers. */
bool thread_call(ThreadLine *line, const char *state, const char *id, const char *type);

void thread_line_clear(ThreadLine *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThreadLine, thread_line_clear)
