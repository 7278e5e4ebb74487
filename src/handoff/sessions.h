/* Finds a session of Claude Code or Codex among their transcript files on this machine, and reads
 * its conversation. `postern handoff` calls it. The files' contents are not trusted.
 *
 * A transcript may continue an earlier one, its "base", which is then read as well. */
#pragma once

#include "handoff/transcript.h"

enum {
    SESSION_BYTES_MAX = 512 << 20, /* of a transcript and its bases together */
    SESSION_BASES_MAX = 200,
    SESSION_FILES_MAX = 200000, /* the most transcripts that are searched */
};

typedef struct {
    const char *root;  /* the canonical path of the user's work tree */
    const char *agent; /* from --agent, or NULL */
    const char *id;    /* from --session, or NULL */
    const char *path;  /* from --transcript, or NULL */
    /* Is called for each newer file that is skipped because its start cannot be read. */
    void (*passed_over)(const GError *cause);
} SessionQuery;

typedef struct {
    char *path;
    TranscriptHead head;
    GPtrArray *conversation; /* never empty */
    bool lacks_start;        /* the transcript lacks the beginning of the conversation */
    bool is_elsewhere;       /* the session was started outside the work tree `root` */
} LocalSession;

/* Reads the file query->path if that is set, or else the session query->id, or else the most
 * recently written session that was started in query->root and has a message. `session` must start
 * zeroed. */
bool session_find(const SessionQuery *query, LocalSession *session, GError **error);

void local_session_clear(LocalSession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LocalSession, local_session_clear)
