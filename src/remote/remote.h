/* What the files of postern-remote share. That program is the command line for a server:
 * `postern --server URL COMMAND`, and `postern handoff`.
 *
 * Each command is a Verb, a row of the table in verbs.c that maps its flags and operands to an API
 * request. fields.c parses the arguments, main.c sends the request, and show.c or follow.c prints
 * the reply. A reply may hold a run's untrusted text, so control characters are made safe before
 * they reach a terminal, except with --raw and in the output of a command that the user started. */
#pragma once

#include "client/client.h"
#include "model/run_spec.h"

/* The flags come first, and the operands from FIELD_OPERAND on. */
typedef enum {
    FIELD_TEXT,     /* a flag with a string; the last one given wins */
    FIELD_LIST,     /* a flag that may be repeated, or hold values separated by commas */
    FIELD_SWITCH,   /* a flag with no value */
    FIELD_NUMBER,   /* a flag with a whole number, 0 or more */
    FIELD_OPERAND,  /* a required operand; operands are taken in the order of their fields */
    FIELD_OPTIONAL, /* an operand that may be left out */
    FIELD_REST,     /* all remaining operands, as a list */
} FieldKind;

/* One flag or operand of a verb. */
typedef struct {
    const char *flag; /* without the dashes; for an operand, its name in the usage line */
    FieldKind kind;
    /* The member of the request's body that gets the value; "a/b" is the member b of the object a.
     * A name that begins with '.' goes into the invocation's `local_args` instead. */
    const char *member;
    const char *help;
} Field;

typedef struct Invocation Invocation;

/* One command. A function in it may be NULL. */
typedef struct {
    const char *name; /* one word or two, such as "thread exec" */
    const char *summary;
    const char *method;
    /* The request's path below /api/v1. Each {name} is replaced with that member of `local_args` or
     * of the body, and the member is then left out of the body. */
    const char *path;
    const Field *fields; /* ends with a zeroed Field; or NULL */
    const Field *more;   /* further fields that several verbs share, in the same form */
    /* Checks or completes the request before it is sent. */
    bool (*prepare)(Invocation *invocation, GError **error);
    /* Handles the reply, and returns the exit status, or -1 with an error. Without this function,
     * the reply's `columns` are printed. */
    int (*finish)(Invocation *invocation, json_t *reply, GError **error);
    const char *columns; /* names of the reply's members, separated by spaces; or NULL */
    /* For a verb that makes several requests: does all of the work after the arguments are parsed.
     * Returns the exit status, or -1 with an error. */
    int (*perform)(Invocation *invocation, GError **error);
    const char *details; /* for --help, after the summary; or NULL */
    RunForm form;        /* which options of model/run_options.h the verb also takes; or 0 */
} Verb;

/* The state of the one command that this process carries out. */
struct Invocation {
    Client *client;
    const Verb *verb;
    json_t *body;       /* of the request */
    json_t *local_args; /* the values of fields that are not sent in the body */
    char *path;         /* of the request; made from the verb's, unless `prepare` sets it */
    const char *method; /* the verb's, unless `prepare` changes it */
    gboolean json;      /* --json was given */
    const char *url;    /* of the server; empty for a handoff with no --server */
    RunSpec spec;       /* for a verb with a `form`; these options are in `body` too */
};

/* Ends with a row whose name is NULL. */
extern const Verb verbs[];

/* Parses the verb's arguments into the invocation's `body`, `local_args`, `json` and `spec`. If
 * they are wrong, prints why and returns false. */
bool fields_parse(Invocation *invocation, char ***argv);

/* Creates the invocation's `client`, with the token in $POSTERN_TOKEN. A verb's `perform` must call
 * this itself; for any other verb it has been called. */
bool invocation_connect(Invocation *invocation, GError **error);

/* Sends one request, and returns the reply. `body` may be NULL. After a transient failure the
 * request is repeated a few times, with the same Idempotency-Key so that it takes effect once. */
json_t *invocation_call(Invocation *invocation, const char *method, const char *path,
                        const json_t *body, GError **error);

/* GETs every page of the list at `path`, and returns all of their items in one array. */
json_t *invocation_list(Invocation *invocation, const char *path, GError **error);

/* These are `finish` functions that print the output of a run, or of a thread's command, until it
 * ends, and return its exit status. Ctrl-C cancels a run or command that this invocation started,
 * and otherwise only stops the printing. follow_log() makes control characters safe for a terminal;
 * the other two pass the output on unchanged. */
int follow_run(Invocation *invocation, json_t *run, GError **error);
int follow_command(Invocation *invocation, json_t *command, GError **error);
int follow_log(Invocation *invocation, json_t *run, GError **error);

/* These are `finish` functions that print a run's summary, its log, its patch, a list of approvals,
 * and any reply as JSON. */
int show_run(Invocation *invocation, json_t *run, GError **error);
int show_log(Invocation *invocation, json_t *run, GError **error);
int show_diff(Invocation *invocation, json_t *run, GError **error);
int show_approvals(Invocation *invocation, json_t *reply, GError **error);
int show_json(Invocation *invocation, json_t *reply, GError **error);

/* The `perform` function of `postern handoff`; see handoff.c. */
int handoff_perform(Invocation *invocation, GError **error);

/* Prints a summary of `run`, which is the API's Run object. `is_full` asks for the long form of
 * `postern show`, and not the short one that closes a run. */
void show_summary(const Invocation *invocation, FILE *stream, const json_t *run, bool is_full);

/* Prints `reply` as JSON if --json was given. Otherwise prints the members named in `columns`, or
 * nothing if `columns` is NULL. */
void show_reply(const Invocation *invocation, const json_t *reply, const char *columns);
