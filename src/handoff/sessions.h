/* Finds a conversation among the agents' files on this machine, and reads it. */
#pragma once

#include "handoff/transcript.h"

enum {
    SESSION_BYTES_MAX = 512 << 20, /* of a transcript and its bases together */
    SESSION_BASES_MAX = 200,
    SESSION_FILES_MAX = 200000, /* that are looked through */
};

typedef struct {
    const char *root;  /* of the work tree; canonical */
    const char *agent; /* these three may be NULL */
    const char *id;
    const char *path;
    /* Hears of a newer file that cannot be read far enough to tell whose it is. */
    void (*passed_over)(const GError *cause);
} SessionQuery;

typedef struct {
    char *path;
    TranscriptHead head;
    GPtrArray *conversation; /* never empty */
    bool lacks_start;
    bool is_elsewhere; /* it was not held in that work tree */
} LocalSession;

/* The file `path`; or else the session `id`; or else the one held in `root` that was written last
 * and has a message. `session` starts zeroed. */
bool session_find(const SessionQuery *query, LocalSession *session, GError **error);

void local_session_clear(LocalSession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LocalSession, local_session_clear)
