#include "base/error.h"

#include <errno.h>

GQuark postern_error_quark(void)
{
    return g_quark_from_static_string("postern");
}

void error_set(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_set_error_literal(error, POSTERN_ERROR, 0, text);
}

void error_set_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_set_error(error, POSTERN_ERROR, cause, "%s: %s", text, strerror(cause));
    errno = cause;
}

int error_code_of_stderr(const char *stderr_text)
{
    return strstr(stderr_text, strerror(ENOSPC))   ? ENOSPC
           : strstr(stderr_text, strerror(EDQUOT)) ? EDQUOT
                                                   : 0;
}
