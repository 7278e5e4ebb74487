/* The stored copy of what a run printed: bounded, and without the run's secret values. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#define OUTPUT_LOG_BYTES_MAX (64U << 20)

/* Each is redacted by itself, so that one cannot break up a value in the other. */
typedef enum {
    OUTPUT_STDOUT,
    OUTPUT_STDERR,
    OUTPUT_TERMINAL,
    OUTPUT_SOURCE_COUNT,
} OutputSource;

typedef struct OutputLog OutputLog;

/* A copy of `text` that is fit to be stored. */
char *output_log_redact(const GPtrArray *secrets, const char *text);

/* Takes `fd`. */
OutputLog *output_log_new(int fd, const GPtrArray *secrets);

/* What is stored is also sent to a SOCK_SEQPACKET socket, which is borrowed: in packets of one of
 * these bytes and up to OUTPUT_FEED_BYTES_MAX of output. */
enum {
    OUTPUT_FEED_STDOUT = '1',
    OUTPUT_FEED_STDERR = '2',
    OUTPUT_FEED_BYTES_MAX = 32 * 1024,
};
void output_log_feed(OutputLog *log, int feed);

/* From any thread. A failure to write ends the log, not the run. */
void output_log_append(OutputLog *log, OutputSource source, Span bytes);

/* Ahead of any output: a line of ours, which is stored as it is. */
void output_log_note(OutputLog *log, Span line);

void output_log_free(OutputLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputLog, output_log_free)
