/* Reads the command line of a subcommand, and prints its help. */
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

/* A verb of a command whose verbs all share one set of options, as in `postern secret set NAME`. */
typedef struct {
    const char *name;
    guint operand_count; /* how many words must follow the verb */
} VerbSyntax;

/* Call this after command_parse(). Returns the index in `verbs` of the verb in argv[1], or -1 if
 * there is no such verb or the wrong number of words follows it. `verbs` ends with a NULL name. */
int command_match_verb(char **argv, const VerbSyntax *verbs);

/* For a subcommand that is a program of its own: `name`, and then `words`. */
char **command_arguments(const char *name, char **words);

/* Executes a helper with these words. It returns only if that fails, which it says. */
int command_become(const char *helper, char **words);
