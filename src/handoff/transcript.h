/* The conversation in a transcript of Claude Code's or of Codex's. Each format takes only the
 * records that it knows for the person's or the assistant's own words, so a new kind of record
 * stays behind. Input is untrusted, and an error never quotes it. No I/O. */
#pragma once

#include "handoff/conversation.h"
#include "handoff/json_lines.h"

typedef struct TranscriptFormat TranscriptFormat;

typedef struct {
    const TranscriptFormat *format; /* NULL if the text ends before it says */
    char *session;
    char *cwd;
    bool is_subagent; /* a sub-agent's */
    /* It goes on from the first `base_bytes` of the transcript with this id; or NULL. */
    char *base;
    size_t base_bytes;
} TranscriptHead;

struct TranscriptFormat {
    const char *agent; /* as the presets name it */
    const char *title;
    const char *home_variable;
    const char *home; /* below the user's, if that is not set */
    const char *dir;  /* below that */
    unsigned depth;   /* of the directories between it and a transcript */
    /* False, with `head` untouched, unless this is the record that opens such a transcript. */
    bool (*read_head)(const json_t *entry, TranscriptHead *head);
    /* Adds to a conversation that has the messages of the base. False if it is seen that the
     * transcript lacks the conversation's start. A failure is left in `records`. */
    bool (*read)(JsonLines *lines, GPtrArray *conversation);
};

extern const TranscriptFormat transcript_claude, transcript_codex;

/* Ends with NULL. */
extern const TranscriptFormat *const transcript_formats[];

/* `head` starts zeroed. The start of a file will do for `text`. */
bool transcript_read_head(Span text, TranscriptHead *head, GError **error);

void transcript_head_clear(TranscriptHead *head);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TranscriptHead, transcript_head_clear)

/* Sets *lacks_start if that is so, and never clears it. */
bool transcript_read(const TranscriptFormat *format, Span text, GPtrArray *conversation,
                     bool *lacks_start, GError **error);
