#include "handoff/records.h"

static bool is_blank(Span line)
{
    while (line.len > 0 && g_ascii_isspace(*line.data))
        line = span_skip(line, 1);
    return line.len == 0;
}

bool records_next(Records *records)
{
    g_clear_pointer(&records->record, json_decref);
    if (records->line == 0)
        records->rest = span_without_bom(records->rest);
    for (Span line; !records->failure && span_take(&records->rest, '\n', &line);) {
        records->line++;
        bool is_ended = records->rest.data > line.data + line.len;
        if (is_blank(line))
            continue;
        if (line.len > RECORD_BYTES_MAX)
            records_refuse(records, "is over 64 MiB");
        else if (json_get_string(
                     records->record = json_parse_foreign(line, JSON_DECODE_INT_AS_REAL), "type"))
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
