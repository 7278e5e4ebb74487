#include "term/question.h"

#include "term/print.h"

#include <termios.h>
#include <unistd.h>

bool question_confirm(const char *text, const char *question)
{
    if (!isatty(STDERR_FILENO) || tcgetpgrp(STDIN_FILENO) != getpgrp())
        return false;
    /* What was typed before the question is no answer to it. */
    tcflush(STDIN_FILENO, TCIFLUSH);
    term_say("%s", text);
    (void)dprintf(STDERR_FILENO, "%s [y/N] ", question);
    char line[256] = "";
    return read(STDIN_FILENO, line, sizeof line - 1) > 0 &&
           (g_ascii_strcasecmp(g_strstrip(line), "y") == 0 || g_ascii_strcasecmp(line, "yes") == 0);
}
