/* Parses the command line of a subcommand, such as `postern diff`, and prints its --help. Every
 * Postern program that users type commands for uses this, so that they all treat options alike. */
#pragma once

#include "base/error.h"

enum {
    EXIT_USAGE = 2 /* the exit status for bad usage, or a command that could not do its work */
};

/* Parses the options in `entries` and removes them from *argv, which is NULL-terminated, starts
 * with the subcommand's name, and is owned by the caller. On bad usage, prints the reason and
 * returns false.
 *
 * For --help, prints the help and exits. The help has `usage`, which names the operands, such as
 * "[RUN]"; then `summary`; the options; and the command's lines of data/examples.txt. If `usage`
 * contains "COMMAND", options end at the first operand, and the rest is left for that command. */
bool command_parse(char ***argv, const char *usage, const char *summary,
                   const GOptionEntry *entries);

/* A verb is a word that follows a subcommand, such as "new" in `postern thread new`. A
 * CommandVerb parses options of its own, and `run` returns the exit status. */
typedef struct {
    const char *name;
    int (*run)(char ***argv);
} CommandVerb;

/* Runs the verb that (*argv)[1] names, and returns its exit status. The verb's argv[0] is both
 * words, such as "thread new". If no verb matches, prints the help or the usage, which are made
 * of `usage` and `summary` as in command_parse(). `verbs` ends with a NULL name. */
int command_run_verb(char ***argv, const CommandVerb *verbs, const char *usage,
                     const char *summary);

/* A verb of a command whose verbs all share one set of options, as in `postern secret set NAME`. */
typedef struct {
    const char *name;
    guint operand_count; /* how many words must follow the verb */
} VerbSyntax;

/* Call this after command_parse(). Returns the index in `verbs` of the verb in argv[1], or -1 if
 * there is no such verb or the wrong number of words follows it. `verbs` ends with a NULL name. */
int command_match_verb(char **argv, const VerbSyntax *verbs);

/* Ends `argv` before its first "--", and returns the words that followed; NULL if none did. */
char **command_take_rest(char **argv);

/* Returns a new NULL-terminated argument list: `name`, followed by copies of `words`. */
char **command_arguments(const char *name, char **words);

/* Replaces this process with Postern's program `helper`, such as "postern-server", whose
 * arguments are `words`. Returns only on failure: it then prints the reason, and returns
 * EXIT_USAGE. */
int command_become(const char *helper, char **words);
