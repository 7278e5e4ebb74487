/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
#pragma once

#include "base/error.h"

enum {
    EXIT_USAGE = 2
};

/* Parses the options of a subcommand and removes them from *argv, which is NULL-terminated and
 * owned by the caller. Prints the help and exits for --help; says what is wrong and returns false
 * for bad usage. `usage` is the part after the options, such as "[RUN]". The help ends with the
 * command's lines of data/examples.txt. */
bool command_parse(char ***argv, const char *usage, const char *summary,
                   const GOptionEntry *entries);

/* A word that follows a subcommand and has options of its own, as in `thread new`. */
typedef struct {
    const char *name;
    int (*run)(char ***argv);
} CommandVerb;

/* Runs the verb that *argv names, with both words as its argv[0]; else gives the help or the usage.
 * `verbs` ends with a NULL name. */
int command_run_verb(char ***argv, const CommandVerb *verbs, const char *usage,
                     const char *summary);

/* For a subcommand that is a program of its own: `name`, and then `words`. */
char **command_arguments(const char *name, char **words);

/* Executes a helper with these words. It returns only if that fails, which it says. */
int command_become(const char *helper, char **words);

int command_run(char ***argv);
int command_thread(char ***argv);
int command_repo(char ***argv);
int command_gc(char ***argv);
int command_ls(char ***argv);
int command_show(char ***argv);
int command_log(char ***argv);
int command_diff(char ***argv);
int command_apply(char ***argv);
int command_export(char ***argv);
int command_undo(char ***argv);
int command_publish(char ***argv);
int command_credential(char ***argv);
int command_recover(char ***argv);
int command_rm(char ***argv);
int command_connection(char ***argv);
int command_secret(char ***argv);
int command_mcp(char ***argv);
int command_approve(char ***argv);
int command_deny(char ***argv);
int command_policy(char ***argv);
int command_trust(char ***argv);
int command_review(char ***argv);
int command_gate(char ***argv);
int command_scan(char ***argv);
int command_doctor(char ***argv);
int command_selftest(char ***argv);
