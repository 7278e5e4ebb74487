#include "cli/exposure.h"

#include "term/print.h"

#include <unistd.h>

bool exposure_accept(bool flagged, GError **error)
{
    term_say("warning: this login cannot be brokered, so it goes inside the sandbox, where\n"
             "the repository's install and test scripts can read it");
    if (flagged)
        return true;
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return fail(error, "to accept that: --accept-exposure");
    (void)dprintf(STDERR_FILENO, "Type \"yes\" to accept that: ");
    /* Not through stdio: what is typed after this line is the command's. */
    char line[64] = "";
    return (read(STDIN_FILENO, line, sizeof line - 1) > 0 &&
            g_ascii_strcasecmp(g_strstrip(line), "yes") == 0) ||
           fail(error, "the warning was not accepted");
}
