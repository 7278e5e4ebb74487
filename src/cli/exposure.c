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
        return fail(error, "there is no terminal on which to ask; to accept that the run can read "
                           "the login, add --accept-exposure");
    return question_ask_for_yes("Type \"yes\" to accept that: ") ||
           fail(error, "the warning was not accepted, so the login is not used");
}
