#include "term/question.h"

#include "term/print.h"

#include <termios.h>
#include <unistd.h>

static bool answer_is_yes(bool accepts_letter)
{
    /* Not through stdio, which would read ahead into input that is meant for the run's command. */
    char line[256] = "";
    return read(STDIN_FILENO, line, sizeof line - 1) > 0 &&
           (g_ascii_strcasecmp(g_strstrip(line), "yes") == 0 ||
            (accepts_letter && g_ascii_strcasecmp(line, "y") == 0));
}

bool question_ask(const char *question)
{
    (void)dprintf(STDERR_FILENO, "%s [y/N] ", question);
    return answer_is_yes(true);
}

bool question_ask_for_yes(const char *prompt)
{
    (void)dprintf(STDERR_FILENO, "%s", prompt);
    return answer_is_yes(false);
}

bool question_confirm(const char *text, const char *question)
{
    if (!isatty(STDERR_FILENO) || tcgetpgrp(STDIN_FILENO) != getpgrp())
        return false;
    /* What was typed before the question is no answer to it. */
    tcflush(STDIN_FILENO, TCIFLUSH);
    term_say("%s", text);
    return question_ask(question);
}
