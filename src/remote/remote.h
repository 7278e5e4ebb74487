/* The command line's side of a server. Each verb is a row that maps flags to one request. */
#pragma once

#include "client/client.h"
#include "model/run_spec.h"

typedef enum {
    FIELD_TEXT,
    FIELD_LIST,
    FIELD_SWITCH,
    FIELD_NUMBER,
    FIELD_OPERAND,  /* in order; its flag is only a name */
    FIELD_OPTIONAL, /* the same, but it may be left out */
    FIELD_REST,     /* the operands that are left */
} FieldKind;

typedef struct {
    const char *flag;
    FieldKind kind;
    /* Of the body, with '/' between two levels. One that the path has in braces goes there, and one
     * that begins with '.' is for the verb's own functions. */
    const char *member;
    const char *help;
} Field;

typedef struct Session Session;

typedef struct {
    const char *name;
    const char *summary;
    const char *method;
    const char *path;
    const Field *fields; /* ends with a zeroed one; or NULL */
    const Field *more;   /* the same */
    bool (*prepare)(Session *session, GError **error);
    /* Returns the exit status, or -1 with an error. With none, the reply's `columns` are printed.
     */
    int (*finish)(Session *session, json_t *reply, GError **error);
    const char *columns;
    /* In place of all that, for a verb of several requests. It returns as `finish` does. */
    int (*perform)(Session *session, GError **error);
    const char *details; /* for --help, after the summary; or NULL */
    RunForm form;        /* the verb also takes these options of model/run_options.h; or 0 */
} Verb;

struct Session {
    Client *client;
    const Verb *verb;
    json_t *body;
    json_t *own; /* the members that began with '.' */
    char *path;
    const char *method;
    gboolean json;
    const char *url; /* may be empty */
    RunSpec spec;    /* for a verb with a `form`; its options are in `body` too */
};

extern const Verb verbs[];

/* Fills `body`, `own` and `json`. Says what is wrong. */
bool fields_parse(Session *session, char ***argv);

/* Sets `client`. A verb with its own `perform` starts with none. */
bool session_connect(Session *session, GError **error);

/* Sent again, with the same key, while the server is away for a moment. */
json_t *session_call(Session *session, const char *method, const char *path, const json_t *body,
                     GError **error);

/* The items of every page. */
json_t *session_list(Session *session, const char *path, GError **error);

/* Each is a verb's `finish`. The first two pass on the output until the end, and Ctrl-C cancels. */
int follow_run(Session *session, json_t *run, GError **error);
int follow_command(Session *session, json_t *command, GError **error);
int show_run(Session *session, json_t *run, GError **error);
int show_log(Session *session, json_t *run, GError **error);
int show_diff(Session *session, json_t *run, GError **error);
int show_approvals(Session *session, json_t *reply, GError **error);
int show_json(Session *session, json_t *reply, GError **error);

/* As follow_run(), but the output is made safe for a terminal. */
int follow_log(Session *session, json_t *run, GError **error);

int handoff_perform(Session *session, GError **error);

/* `run` is the API's Run. With `is_full`, as `postern show` has it. */
void show_summary(const Session *session, FILE *stream, const json_t *run, bool is_full);

/* As JSON if that was asked for; else its `columns`, which may be NULL for none. */
void show_reply(const Session *session, const json_t *reply, const char *columns);
