/* Reads an agent's command line, and makes the one that continues its conversation, by the `resume`
 * member of its preset (docs/agents.md). No I/O. */
#pragma once

#include "base/json.h"

/* A command line, taken apart. Its strings borrow from the command. */
typedef struct {
    /* The words that start the agent, such as `npx -y @openai/codex`. 0 if the command is not the
     * agent's, and then no other field is set. */
    size_t program_words;
    const char *prompt;  /* the last word that is no option or value; or NULL */
    bool resumes;        /* the agent is asked to continue a conversation */
    const char *session; /* which one; NULL for the newest, or for one that the user will pick */
} AgentCommand;

/* `preset` is the `spec` of a Preset. */
AgentCommand agent_command_read(const json_t *preset, char *const *command);

typedef struct {
    char *const *earlier; /* the command that had the conversation, with secrets starred out */
    char *const *more;    /* further arguments; an option here replaces that of `earlier` */
    const char *session;  /* the id of the newest conversation, or NULL if it is not known */
    bool has_terminal;
    /* Gets the name of each option that is not repeated because it held a secret. */
    GPtrArray *dropped;
} Resumption;

/* Returns the command that continues the conversation. It has the options of `earlier` that the
 * preset says to keep, and not its prompt. Returns NULL if the preset needs `session`, and that is
 * NULL. The preset must have a `resume` member. */
char **agent_command_resume(const json_t *preset, const Resumption *resumption);
