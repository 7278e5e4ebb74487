#include "state/output_log.h"

#include "base/fd.h"
#include "base/values.h"

#include <sys/uio.h>

struct OutputLog {
    GMutex lock;
    int fd;
    int feed; /* or -1 */
    Values *values;
    ValueStream streams[OUTPUT_SOURCE_COUNT];
};

char *output_log_redact(const GPtrArray *secrets, const char *text)
{
    g_autoptr(Values) values = values_new(secrets, true);
    GString *copy = g_string_new(text);
    values_hide(values, copy);
    return g_string_free(copy, FALSE);
}

OutputLog *output_log_new(int fd, const GPtrArray *secrets)
{
    OutputLog *log = g_new(OutputLog, 1);
    *log = (OutputLog){.fd = fd, .feed = -1, .values = values_new(secrets, true)};
    g_mutex_init(&log->lock);
    return log;
}

static void store(OutputLog *log, Span bytes)
{
    if (log->fd < 0)
        return;
    /* A thread's commands all append to one file. */
    size_t used = (size_t)MAX(lseek(log->fd, 0, SEEK_END), 0);
    size_t len = MIN(bytes.len, OUTPUT_LOG_BYTES_MAX - MIN(used, OUTPUT_LOG_BYTES_MAX));
    if (!fd_write_all(log->fd, (Span){bytes.data, len}, NULL) || len < bytes.len) {
        if (used <= OUTPUT_LOG_BYTES_MAX)
            fd_write_all(log->fd, span_of("\npostern: the log is full; the rest is not kept\n"),
                         NULL);
        close_fd(&log->fd);
    }
}

void output_log_feed(OutputLog *log, int feed)
{
    log->feed = feed;
}

static void take(OutputLog *log, OutputSource source, Span bytes, bool is_last)
{
    if (log->fd < 0)
        return;
    Span clean = value_stream_take(&log->streams[source], log->values, bytes, is_last);
    store(log, clean);
    char kind = source == OUTPUT_STDERR ? OUTPUT_FEED_STDERR : OUTPUT_FEED_STDOUT;
    for (size_t len; log->feed >= 0 && clean.len > 0; clean = span_skip(clean, len)) {
        len = MIN(clean.len, OUTPUT_FEED_BYTES_MAX);
        struct iovec packet[] = {{&kind, 1}, {(char *)clean.data, len}};
        if (TEMP_FAILURE_RETRY(writev(log->feed, packet, 2)) < 0)
            log->feed = -1;
    }
}

void output_log_append(OutputLog *log, OutputSource source, Span bytes)
{
    g_mutex_lock(&log->lock);
    take(log, source, bytes, false);
    g_mutex_unlock(&log->lock);
}

void output_log_note(OutputLog *log, Span line)
{
    store(log, line);
}

void output_log_free(OutputLog *log)
{
    if (!log)
        return;
    for (OutputSource source = 0; source < OUTPUT_SOURCE_COUNT; source++) {
        take(log, source, span_of(""), true);
        value_stream_clear(&log->streams[source]);
    }
    close_fd(&log->fd);
    values_free(log->values);
    g_mutex_clear(&log->lock);
    g_free(log);
}
