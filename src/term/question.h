/* Asks the user questions. A question goes to stderr, and its answer is one line of
 * stdin, in any letter case. End of input and a failure to read both count as no. */
#pragma once

#include <stdbool.h>

/* Asks `question`, and returns true if the answer is "y" or "yes". The caller must have checked
 * that stdin is a terminal. The question is asked even if stderr is redirected. */
bool question_ask(const char *question);

/* As question_ask(), for a risk that must not be accepted by habit: `prompt` is printed unchanged,
 * and only the whole word "yes" counts. */
bool question_ask_for_yes(const char *prompt);

/* As question_ask(), for a number from 1 to `most`. An empty line is 1, and any other answer 0. */
int question_ask_for_number(const char *question, int most);

/* For a question that may go unasked: prints `text` as a message, and then calls question_ask().
 * Anything that was typed earlier is discarded. Prints nothing and returns false if stdin or stderr
 * is not a terminal, or if this process is in the background. */
bool question_confirm(const char *text, const char *question);
