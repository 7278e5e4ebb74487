/* The second half of `postern doctor`: turns the facts about a host (facts.h) into a list of
 * checks, each with a status and, where something is wrong, the way to fix it. It does no I/O; the
 * command prints the result. */
#pragma once

#include "doctor/facts.h"

typedef enum {
    CHECK_FAIL, /* a run cannot start */
    CHECK_WARN,
    CHECK_OK,
} CheckStatus;

typedef struct {
    const char *name; /* stable, for scripts */
    CheckStatus status;
    char *detail;        /* what was found */
    const char *advice;  /* how to fix it, as lines of prose; or NULL */
    GPtrArray *commands; /* shell commands that fix it, to be run in order */
} Check;

/* Returns all the checks, as an array of Check that owns its members. */
GPtrArray *advice_for(const Facts *facts);

/* Whether runs can start, which is so if no check has failed. */
bool advice_is_ready(const GPtrArray *checks);

/* The text of an AppArmor profile that lets the program facts->program make user namespaces. Fails
 * if that path has characters that AppArmor reads as a pattern. */
char *advice_apparmor_profile(const Facts *facts, GError **error);
