/* What --personal has found for one run; see personal.h. The files in this folder fill it in. */
#pragma once

#include "policy/grants.h"

enum {
    PERSONAL_FILE_BYTES_MAX = 4 << 20, /* of a file that is copied, such as instructions */
    PERSONAL_PLACES_MAX = 400,         /* files and directories that are shown */
};

/* One file or directory for the sandbox. */
typedef struct {
    char *target;       /* absolute, or else relative to the sandbox's home */
    GBytes *content;    /* of a file; NULL for a directory */
    char *source;       /* the real path of a directory */
    GPtrArray *hidden;  /* of a directory: its credential files, by relative path */
    bool is_executable; /* of a file */
} PersonalPlace;

typedef struct {
    Policy *policy; /* borrowed; its `brought` and `left` lists get what the user is to be told */
    json_t *list;   /* the agent's member of data/personal.json; empty if there is no agent */
    char *home;     /* the real path of the user's home */
    char *dir;      /* where the run starts; NULL if it has no local repository */
    char *root;     /* the top of that work tree, or NULL */
    GPtrArray *places;   /* of PersonalPlace */
    GPtrArray *includes; /* absolute paths of files in the work tree, which git may ignore */
    GPtrArray *wanted;   /* more paths there, to be named if the run turns out to lack them */
    GPtrArray *programs; /* the commands of MCP servers */
} Personal;

/* Returns a Personal with nothing found yet. It takes ownership of `list`. */
Personal *personal_new(Policy *policy, json_t *list, const char *dir);
void personal_free(Personal *personal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Personal, personal_free)

/* Returns the host path of `name`, which is relative to the home. A variable such as CODEX_HOME
 * can move it. */
char *personal_host_path(const Personal *personal, const char *name);

/* Shows a file with `content`, of which it takes ownership, at `target`. */
void personal_show_bytes(Personal *personal, GBytes *content, const char *target);

/* Shows a copy of the host's file `source` at `target`, and returns its content, borrowed. If that
 * cannot be done, notes why and returns NULL. Also returns NULL if `target` is taken. */
GBytes *personal_show_file(Personal *personal, const char *source, const char *target);

/* Shows the host's directory `source` at `target`, without its credential files. If that cannot be
 * done, notes why and returns false. */
bool personal_show_directory(Personal *personal, const char *source, const char *target);
