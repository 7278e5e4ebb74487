#include "edge/tally.h"

#include "base/fd.h"
#include "edge/network_counts.h"

/* The start of an entry's line. It has ENTRY_ALIGNMENT bytes. */
#define COUNT_FORMAT "{\"requests\":%19lld,"

enum {
    TIME_LINE_BYTES = 128,
    USAGE_LINE_BYTES = 384,
    ENTRY_ALIGNMENT = 32,
};

struct TallyWriter {
    int fd;
    off_t end;
    GHashTable *offsets; /* from an entry to the start of its line */
};

void tally_clear(Tally *tally)
{
    json_decref(tally->usage);
    json_decref(tally->network);
}

/* Ends the last line of `text`, so that the length of the text is a multiple of `unit`. */
static void pad_line(GString *text, size_t unit)
{
    while ((text->len + 1) % unit != 0)
        g_string_append_c(text, ' ');
    g_string_append_c(text, '\n');
}

/* Returns a line of exactly `bytes`. Takes `object`, and leaves it out if it does not fit. */
static GString *fixed_line(json_t *object, size_t bytes)
{
    g_autofree char *text = json_print(object, false);
    json_decref(object);
    GString *line = g_string_new(strlen(text) < bytes ? text : "{}");
    pad_line(line, bytes);
    return line;
}

static GString *time_line(TallyTime time)
{
    return fixed_line(json_pack("{s:I, s:I}", "awake_ms", time.awake_ms, "since_ns", time.since_ns),
                      TIME_LINE_BYTES);
}

static GString *usage_line(json_t *usage)
{
    return fixed_line(json_pack("{s:O?}", "usage", usage), USAGE_LINE_BYTES);
}

static void append_entry(GString *text, json_t *entry)
{
    g_autoptr(json_t) rest = json_copy(entry);
    json_object_del(rest, "requests");
    g_autofree char *members = json_print(rest, false);
    g_string_append_printf(text, COUNT_FORMAT "%s", json_get_integer(entry, "requests"),
                           members + 1);
    pad_line(text, ENTRY_ALIGNMENT);
}

GString *tally_format(const Tally *tally)
{
    GString *text = time_line(tally->time);
    g_autoptr(GString) usage = usage_line(tally->usage);
    g_string_append(text, usage->str);
    const char *name;
    json_t *list;
    json_object_foreach (tally->network, name, list)
        for (size_t i = 0; i < json_array_size(list); i++)
            if (json_get_string(json_array_get(list, i), "host"))
                append_entry(text, json_array_get(list, i));
    return text;
}

static json_t *take_object(Span *text)
{
    Span line;
    g_autoptr(json_t) value = span_take(text, '\n', &line) ? json_parse(line, NULL) : NULL;
    return json_is_object(value) ? g_steal_pointer(&value) : NULL;
}

bool tally_parse(Span text, Tally *tally)
{
    g_autoptr(json_t) time = take_object(&text);
    g_autoptr(json_t) second = take_object(&text);
    if (!json_object_get(time, "awake_ms") || !second)
        return false;
    json_t *usage = json_object_get(second, "usage");
    *tally = (Tally){{CLAMP(json_get_integer(time, "awake_ms"), 0, NETWORK_COUNT_MAX),
                      MAX(json_get_integer(time, "since_ns"), 0)},
                     json_is_object(usage) ? json_incref(usage) : NULL,
                     network_counts_of_lines(text)};
    return true;
}

static bool write_at(int fd, Span bytes, off_t offset, GError **error)
{
    while (bytes.len > 0) {
        ssize_t written = TEMP_FAILURE_RETRY(pwrite(fd, bytes.data, bytes.len, offset));
        if (written <= 0)
            return fail_errno(error, "cannot write the counts of what the run has used");
        bytes = span_skip(bytes, (size_t)written);
        offset += written;
    }
    return true;
}

bool tally_write_time(int fd, TallyTime time, GError **error)
{
    g_autoptr(GString) line = time_line(time);
    return write_at(fd, span_of_string(line), 0, error);
}

bool tally_write_usage(int fd, json_t *usage, GError **error)
{
    g_autoptr(GString) line = usage_line(usage);
    return write_at(fd, span_of_string(line), TIME_LINE_BYTES, error);
}

TallyWriter *tally_writer_new(int fd)
{
    TallyWriter *writer = g_new(TallyWriter, 1);
    *writer = (TallyWriter){fd, MAX(lseek(fd, 0, SEEK_END), TIME_LINE_BYTES + USAGE_LINE_BYTES),
                            g_hash_table_new(NULL, NULL)};
    return writer;
}

bool tally_writer_update(TallyWriter *writer, json_t *entry, GError **error)
{
    off_t offset = (off_t)GPOINTER_TO_SIZE(g_hash_table_lookup(writer->offsets, entry));
    if (offset > 0) {
        char count[ENTRY_ALIGNMENT + 1];
        g_snprintf(count, sizeof count, COUNT_FORMAT, json_get_integer(entry, "requests"));
        return write_at(writer->fd, span_of(count), offset, error);
    }
    g_autoptr(GString) line = g_string_new(NULL);
    append_entry(line, entry);
    if (!write_at(writer->fd, span_of_string(line), writer->end, error))
        return false;
    g_hash_table_insert(writer->offsets, entry, GSIZE_TO_POINTER((gsize)writer->end));
    writer->end += (off_t)line->len;
    return true;
}
