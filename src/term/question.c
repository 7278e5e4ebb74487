#include "term/question.h"

#include "term/print.h"

#include <termios.h>
#include <unistd.h>

/* Returns NULL at the end of input. */
static char *read_answer(void)
{
    /* Not through stdio, which would read ahead into input that is meant for the run's command. */
    char line[256] = "";
    return read(STDIN_FILENO, line, sizeof line - 1) > 0 ? g_strdup(g_strstrip(line)) : NULL;
}

static bool answer_is_yes(bool accepts_letter)
{
    g_autofree char *line = read_answer();
    return line && (g_ascii_strcasecmp(line, "yes") == 0 ||
                    (accepts_letter && g_ascii_strcasecmp(line, "y") == 0));
}

int question_ask_for_number(const char *question, int most)
{
    (void)dprintf(STDERR_FILENO, "%s [1] ", question);
    g_autofree char *line = read_answer();
    gint64 number = 1;
    return line && (!*line || g_ascii_string_to_signed(line, 10, 1, most, &number, NULL))
               ? (int)number
               : 0;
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
