/* Stores a copy of what a run prints, for `postern logs`. The log has a size limit, and the run's
 * secret values are hidden before anything is written. The output is untrusted and is not
 * parsed. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#define OUTPUT_LOG_BYTES_MAX (64U << 20)

/* Each source is searched for secrets separately, so that output from one cannot split a secret in
 * another and so get it past the search. */
typedef enum {
    OUTPUT_STDOUT,
    OUTPUT_STDERR,
    OUTPUT_TERMINAL,
    OUTPUT_SOURCE_COUNT,
} OutputSource;

typedef struct OutputLog OutputLog;

/* Returns a copy of `text` with the values of `secrets`, a list of Secret or NULL, hidden. */
char *output_log_redact(const GPtrArray *secrets, const char *text);

/* Starts a log that appends to the file `fd`, and hides the values of `secrets`. Takes `fd`. */
OutputLog *output_log_new(int fd, const GPtrArray *secrets);

/* A packet of the feed is one byte that names the stream, and then up to OUTPUT_FEED_BYTES_MAX
 * bytes of output. Output to a terminal counts as stdout. */
enum {
    OUTPUT_FEED_STDOUT = '1',
    OUTPUT_FEED_STDERR = '2',
    OUTPUT_FEED_BYTES_MAX = 32 * 1024,
};

/* Also sends all later output, with secrets hidden, to `feed`, a borrowed SOCK_SEQPACKET socket. A
 * worker passes it on to the server. */
void output_log_feed(OutputLog *log, int feed);

/* Adds output to the log. Any POSIX thread may call this. If a write fails, the log ends and the
 * run goes on. */
void output_log_append(OutputLog *log, OutputSource source, Span bytes);

/* Stores a line of Postern's own, without searching it for secrets. Call this only before the first
 * output_log_append(). */
void output_log_note(OutputLog *log, Span line);

/* Writes what was held back as the possible start of a secret, and closes the log. `log` may be
 * NULL. */
void output_log_free(OutputLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputLog, output_log_free)
