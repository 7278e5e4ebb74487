/* The exit codes that Postern gives in place of the command's own. */
#pragma once

enum {
    EXIT_REFUSED = 123,
    EXIT_TIMED_OUT = 124,
    EXIT_FAILED = 125,
};
