/* The one error idiom: return false or NULL, and set a GError that a person can act on. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Why something failed, for the callers that act on the reason. They test the code and never the
 * message, which is for people and may be reworded.
 *
 * Every value is above those of errno. An error has an errno value as its code only when a system
 * call failed with that value, and 0 when no caller needs to know the reason. */
typedef enum {
    /* The request was understood and turned down, so the same request would fail again. */
    ERROR_REFUSED = 10000, /* by the gate */
    ERROR_DENIED,          /* by a person, or because a credential lacks the right */
    ERROR_CONFLICT,        /* it clashes with the user's files, branches or remote */
    ERROR_INCOMPLETE,      /* a part of the change was applied, and the rest needs the user */

    ERROR_NOT_FOUND,     /* no secret, project or pull request has that name */
    ERROR_BUSY,          /* another process has the run, the thread or the lock */
    ERROR_TOO_LARGE,     /* an input is past its limit */
    ERROR_INTERRUPTED,   /* the work was stopped, and can be taken up again */
    ERROR_TRY_AGAIN,     /* the fault is this attempt's or this machine's, not the run's */
    ERROR_NO_CREDENTIAL, /* there is no token for the repository */
    ERROR_NO_ANSWER,     /* a service may or may not have done as it was asked */
    ERROR_EXISTS,        /* a service answered that the thing to be made is there already */
    ERROR_DECLINED,      /* a service answered that it will not do as it was asked */
} ErrorCode;

/* Codes in this domain pass between Postern's processes along with the message. */
#define POSTERN_ERROR (postern_error_quark())
GQuark postern_error_quark(void);

void error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define error_set_as(code, error, ...) g_set_error(error, POSTERN_ERROR, code, __VA_ARGS__)

/* Appends ": " and the text of the current errno. */
void error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For what no input or setting can cause, such as a malformed request from one of Postern's
 * programs to another. Appends that the fault is Postern's, so that nobody looks for a mistake of
 * their own. */
void error_set_internal(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For a program, called `name` in the message, that failed with `status` and printed no reason. The
 * status is as spawn_wait() returns it. */
void error_set_exit(GError **error, const char *name, int status);

/* For a git command that succeeded, but printed something that its manual does not describe. */
void error_set_git_output(GError **error, const char *subcommand);

/* The code for a failure of another program, such as git, which gives its reason only as text on
 * `stderr_text`: ENOSPC or EDQUOT if it names a full disk, and otherwise 0. */
int error_code_of_stderr(const char *stderr_text);

/* Whether the request was understood and turned down; see ErrorCode. */
static inline bool error_is_refusal(const GError *error)
{
    return error->code >= ERROR_REFUSED && error->code <= ERROR_INCOMPLETE;
}

static inline bool error_result(void)
{
    return false;
}

/* Each sets the error and is false: `return fail(error, ...)`. They are macros so that the
 * compiler and the analyser can see the value. */
#define fail(...) (error_set(__VA_ARGS__), error_result())
#define fail_errno(...) (error_set_errno(__VA_ARGS__), error_result())
#define fail_internal(...) (error_set_internal(__VA_ARGS__), error_result())
#define fail_exit(...) (error_set_exit(__VA_ARGS__), error_result())
#define fail_git_output(...) (error_set_git_output(__VA_ARGS__), error_result())
#define fail_as(code, error, ...) (error_set_as(code, error, __VA_ARGS__), error_result())
#define fail_prefix(...) (g_prefix_error(__VA_ARGS__), error_result())
