#include "base/error.h"

#include <errno.h>
#include <signal.h>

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

void error_set_internal(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    error_set(error, "%s; this is a fault in Postern, so please report it", text);
}

void error_set_exit(GError **error, const char *name, int status)
{
    if (status > 128 && status < 128 + NSIG)
        error_set(error,
                  "%s was ended by signal %d (%s); it may have run out of memory or CPU time", name,
                  status - 128, strsignal(status - 128));
    else
        error_set(error,
                  "%s exited with status %d, and gave no reason; try again, and run "
                  "`postern doctor` if that fails too",
                  name, status);
}

void error_set_git_output(GError **error, const char *subcommand)
{
    error_set(error,
              "Postern cannot understand what `git %s` printed; please report this, with the "
              "output of `git --version`",
              subcommand);
}

int error_code_of_stderr(const char *stderr_text)
{
    return strstr(stderr_text, strerror(ENOSPC))   ? ENOSPC
           : strstr(stderr_text, strerror(EDQUOT)) ? EDQUOT
                                                   : 0;
}
