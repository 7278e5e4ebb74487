#include "dashboard/browser.h"

#include "base/file.h"

#include <signal.h>
#include <unistd.h>

bool browser_has_display(void)
{
    return *(g_getenv("DISPLAY") ?: "") || *(g_getenv("WAYLAND_DISPLAY") ?: "");
}

static void detach(void *data G_GNUC_UNUSED)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGPIPE, SIG_DFL);
    setsid();
}

bool browser_open(const char *dir, const char *url, GError **error)
{
    g_autofree char *path = g_build_filename(dir, "open.html", NULL);
    g_autofree char *page =
        g_markup_printf_escaped("<!doctype html>\n<title>Postern</title>\n"
                                "<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n",
                                url);
    return file_replace(path, span_of(page), false, error) &&
           g_spawn_async(NULL, (char *[]){"xdg-open", path, NULL}, NULL,
                         G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                             G_SPAWN_STDERR_TO_DEV_NULL,
                         detach, NULL, NULL, error);
}
