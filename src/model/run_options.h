/* The one table of the options that a run takes, on this machine or on a server.
 *
 *     flags ──▶ request ──▶ RunSpec ──▶ the run
 *                  └──▶ the server's API ──▶ RunSpec ──▶ the run, on a worker
 *
 * A row says how its option is typed, where its value goes in the JSON request, which field of
 * RunSpec gets it, which commands take it, and what it cannot go with. term/option_flags.h makes
 * flags of the rows, and run_spec.h reads and checks a request by them. No I/O. */
#pragma once

#include "policy/config/config.h"

/* A place where options are given. */
typedef enum {
    FORM_RUN = 1 << 0,            /* postern run */
    FORM_POLICY = 1 << 1,         /* postern policy */
    FORM_THREAD = 1 << 2,         /* postern thread new */
    FORM_PUBLISH = 1 << 3,        /* postern publish */
    FORM_REMOTE_RUN = 1 << 4,     /* postern --server URL run */
    FORM_REMOTE_THREAD = 1 << 5,  /* postern --server URL thread new */
    FORM_REMOTE_PUBLISH = 1 << 6, /* postern --server URL publish */
    FORM_HANDOFF = 1 << 7,        /* postern handoff */
    FORM_API = 1 << 8,            /* a request to a server, as the server and its worker read it */
    FORM_RESUME = 1 << 9,         /* postern resume */
} RunForm;

#define FORMS_LOCAL (FORM_RUN | FORM_POLICY | FORM_THREAD | FORM_PUBLISH | FORM_RESUME)

/* Each comment gives the type of the option's field in RunSpec. */
typedef enum {
    OPTION_SWITCH, /* bool */
    OPTION_TEXT,   /* const char *; if the flag is repeated, the last value counts */
    OPTION_BRANCH, /* as OPTION_TEXT, and it must be a valid name for a remote branch */
    OPTION_FILE,   /* as OPTION_TEXT; the flag names a file, and the value is that file's text */
    OPTION_LIST,   /* char **, or NULL; the flag may be repeated */
} OptionType;

/* The objects within a request. */
#define SECTION_SETTINGS "settings" /* keys of the config */
#define SECTION_PUBLISH "publish"   /* the branch and pull request that are wanted */

typedef struct {
    const char *flag; /* without the dashes; NULL for the flag of `key` */
    OptionType type;
    unsigned forms;      /* a sum of RunForm */
    const char *operand; /* for --help */
    const char *help;
    const char *remote_help; /* in place of `help` with --server; or NULL */
    char short_flag;

    const char *section; /* the object of the request that holds the value; NULL for the top */
    const char *member;  /* the value's name there; NULL for the name of `key` */
    size_t field;        /* the offset of its field in RunSpec; 0 if it has none */
    bool is_setting;     /* the option sets `key` in the run's config */
    ConfigKey key;

    const char *needs;    /* flags, with spaces between: one of them must be given too */
    const char *excludes; /* flags, with spaces between: none of them may be given too */
    bool is_single;       /* the flag may not be repeated */
    bool is_fixed;        /* a thread keeps the value that it was made with */
    bool is_once;         /* `postern resume` does not repeat it */
    /* For a switch that may also be typed as --FLAG=VALUE: the offset of the field for the value.
     */
    size_t value_field;
} RunOption;

/* In the order of --help. Two rows share a flag only if they share no form. */
extern const RunOption run_options[];
extern const size_t run_option_count;

const char *run_option_flag(const RunOption *option);

/* The row that has this flag in this form, or NULL. */
const RunOption *run_option_find(const char *flag, RunForm form);

/* The option's value in `request`, borrowed; NULL if it was not given, or is a switch that is off.
 */
json_t *run_option_get(const RunOption *option, const json_t *request);

/* Takes `value`. */
void run_option_set(const RunOption *option, json_t *request, json_t *value);

/* How a message names the option: "--pr-base", or for FORM_API "publish.base". */
char *run_option_describe(const RunOption *option, RunForm form);
