#include "cli/exposure.h"

#include "term/print.h"
#include "term/question.h"

#include <unistd.h>

bool exposure_accept(bool has_flag, GError **error)
{
    term_say("warning: this login cannot be brokered, so it goes inside the sandbox, where\n"
             "the repository's install and test scripts can read it");
    if (has_flag)
        return true;
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return fail(error, "to accept that: --accept-exposure");
    return question_ask_for_yes("Type \"yes\" to accept that: ") ||
           fail(error, "the warning was not accepted");
}
