#include "model/observer.h"

static void ignore_activity(void *data G_GNUC_UNUSED, const char *activity G_GNUC_UNUSED)
{
}

static void ignore_notice(void *data G_GNUC_UNUSED, NoticeKind kind G_GNUC_UNUSED,
                          const char *text G_GNUC_UNUSED)
{
}

const Observer observer_silent = {ignore_activity, ignore_notice};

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
