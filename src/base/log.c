#include "base/log.h"

void log_event(const char *event, const char *format, ...)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    g_autoptr(json_t) line = json_pack("{s:s, s:s}", "time", time, "event", event);
    va_list args;
    va_start(args, format);
    json_object_update_new(line, json_vpack_ex(NULL, 0, format, args));
    va_end(args);
    char *text = json_dumps(line, JSON_COMPACT | JSON_ENSURE_ASCII);
    (void)fprintf(stderr, "%s\n", text);
    free(text);
}
