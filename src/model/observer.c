#include "model/observer.h"

void observer_busy(const Observer *observer, const char *activity)
{
    observer->busy(observer->data, activity);
}

void observer_say(const Observer *observer, NoticeKind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (kind == NOTICE_WARNING)
        observer_busy(observer, NULL);
    observer->notice(observer->data, kind, text);
}
