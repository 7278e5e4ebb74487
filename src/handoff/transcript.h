/* Extracts the conversation from a transcript, the file in which Claude Code or Codex logs a
 * session. sessions.c calls it for `postern handoff`. Each format takes only the entries that it
 * knows to be the user's or the assistant's own words, so an unknown kind of entry is never sent to
 * a server. The input is not trusted, and an error never quotes it. This module does no I/O. */
#pragma once

#include "handoff/conversation.h"
#include "handoff/json_lines.h"

typedef struct TranscriptFormat TranscriptFormat;

/* What the first entries of a transcript say about its session. */
typedef struct {
    const TranscriptFormat *format; /* NULL if no entry identified the format */
    char *session;                  /* the session's id */
    char *cwd;                      /* the directory in which the agent ran */
    bool is_subagent; /* the transcript is a sub-agent's, and not a conversation with the user */
    /* The id of an earlier transcript whose first `base_bytes` bytes this one continues, or
     * NULL. */
    char *base;
    size_t base_bytes;
} TranscriptHead;

struct TranscriptFormat {
    const char *agent;         /* the name of the agent's preset, such as "claude" */
    const char *title;         /* the agent's name for messages */
    const char *home_variable; /* the variable that can name the agent's directory */
    const char *home;          /* that directory's default, relative to the user's home */
    const char *dir;           /* the subdirectory that has the transcripts */
    unsigned depth;            /* the number of directory levels between `dir` and a transcript */
    /* Fills in `head` if `entry` opens a transcript of this format. Otherwise it returns false, and
     * leaves `head` untouched. */
    bool (*read_head)(const json_t *entry, TranscriptHead *head);
    /* Appends to `conversation`, which already has the messages of the base. Returns false if the
     * transcript is seen to lack the conversation's start. A failure is recorded in `lines`. */
    bool (*read)(JsonLines *lines, GPtrArray *conversation);
};

extern const TranscriptFormat transcript_claude, transcript_codex;

/* Every format, followed by NULL. */
extern const TranscriptFormat *const transcript_formats[];

/* Detects the format of `text`, which may be only the start of a file, and fills in `head`. `head`
 * must start zeroed. */
bool transcript_read_head(Span text, TranscriptHead *head, GError **error);

void transcript_head_clear(TranscriptHead *head);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TranscriptHead, transcript_head_clear)

/* Appends the messages in `text` to `conversation`. Sets *lacks_start if the transcript lacks the
 * conversation's start, and never clears it. */
bool transcript_read(const TranscriptFormat *format, Span text, GPtrArray *conversation,
                     bool *lacks_start, GError **error);
