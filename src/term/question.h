/* A question for the person at the terminal. */
#pragma once

#include <stdbool.h>

/* Says `text`, asks `question`, and is true for "y" or "yes". With no terminal, or in the
 * background, it says nothing and is false. */
bool question_confirm(const char *text, const char *question);
