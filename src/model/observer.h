/* How the code that does a run's work talks to whoever started it: the command line, which prints,
 * or a worker's job, which sends events to the server. */
#pragma once

#include "base/error.h"

/* An observer decides what to do with a notice by its kind, never by its text. */
typedef enum {
    NOTICE_INFO,     /* may be dropped, as with --quiet */
    NOTICE_WARNING,  /* must reach the user, even with --quiet */
    NOTICE_BLOCKED,  /* the edge refused a request; the text names the host */
    NOTICE_APPROVAL, /* an operation waits for an approval; the text describes it */
    NOTICE_SYNC,     /* an edit waits to cross between the user's work tree and the run's */
} NoticeKind;

typedef struct {
    /* Work that may take a while has begun, such as "preparing the workspace". NULL ends it. */
    void (*busy)(void *data, const char *activity);
    /* `text` may quote the run. Only a warning may block: the run's limits wait for the others. */
    void (*notice)(void *data, NoticeKind kind, const char *text);
    void *data;
    /* Warns that a login will be readable inside the sandbox, and fails unless the user accepts
     * that. `flagged` says that they did so in advance, with --accept-exposure. */
    bool (*accept_exposure)(bool flagged, GError **error);
    /* Shows `text` and asks the user a yes-or-no question. NULL if there is never anyone to ask. */
    bool (*confirm)(const char *text, const char *question);
} Observer;

/* For work that nobody is watching. */
extern const Observer observer_silent;

void observer_busy(const Observer *observer, const char *activity);

/* A warning first ends the activity at hand, so that it is not printed into a line of progress. */
void observer_say(const Observer *observer, NoticeKind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
