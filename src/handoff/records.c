#include "handoff/records.h"

#define BOM "\xef\xbb\xbf"

enum {
    ESCAPE_LEN = 6
};

/* The code unit of the \uXXXX that `text` starts with, or -1. */
static int escaped_unit(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < ESCAPE_LEN; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(text[i]);
    }
    return unit;
}

/* A tool's output may have a NUL, or be cut inside a surrogate pair. Jansson refuses both. */
static void replace_odd_escapes(char *text)
{
    for (char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2) {
        int unit = escaped_unit(at);
        if (unit >> 10 == 0xd800 >> 10 && escaped_unit(at + ESCAPE_LEN) >> 10 == 0xdc00 >> 10)
            at += ESCAPE_LEN;
        else if (unit == 0 || (unit >= 0xd800 && unit <= 0xdfff))
            memcpy(at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
    }
}

static json_t *parse(Span line)
{
    g_autoptr(GString) text = g_string_new_len(line.data, (gssize)line.len);
    replace_odd_escapes(text->str);
    return json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
}

static bool is_blank(Span line)
{
    while (line.len > 0 && g_ascii_isspace(*line.data))
        line = span_skip(line, 1);
    return line.len == 0;
}

bool records_next(Records *records)
{
    g_clear_pointer(&records->record, json_decref);
    if (records->line == 0 && span_starts_with(records->rest, BOM))
        records->rest = span_skip(records->rest, strlen(BOM));
    for (Span line; !records->failure && span_take(&records->rest, '\n', &line);) {
        records->line++;
        bool is_ended = records->rest.data > line.data + line.len;
        if (is_blank(line))
            continue;
        if (line.len > RECORD_BYTES_MAX)
            records_refuse(records, "is over 64 MiB");
        else if (json_get_string(records->record = parse(line), "type"))
            return true;
        else if (records->record)
            records_refuse(records, "is not a record of a transcript");
        else if (is_ended || *line.data != '{')
            records_refuse(records, "is not JSON in UTF-8");
    }
    return false;
}

void records_refuse(Records *records, const char *what)
{
    if (!records->failure)
        error_set(&records->failure, "line %zu %s", records->line, what);
}

bool records_finish(Records *records, GError **error)
{
    return !records->failure || fail(error, "%s", records->failure->message);
}

void records_clear(Records *records)
{
    g_clear_pointer(&records->record, json_decref);
    g_clear_error(&records->failure);
}
