/* What the readers of each agent's settings are, and what they share. */
#pragma once

#include "policy/agents/settings/formats.h"
#include "policy/agents/settings/types.h"

typedef struct {
    const char *name; /* the value of a preset's "settings" */
    bool (*read)(AgentSettings *settings, GError **error);
} SettingsReader;

bool settings_read_aider(AgentSettings *settings, GError **error);
bool settings_read_claude(AgentSettings *settings, GError **error);
bool settings_read_codex(AgentSettings *settings, GError **error);
bool settings_read_gemini(AgentSettings *settings, GError **error);
bool settings_read_opencode(AgentSettings *settings, GError **error);

/* The directory in $`variable`, or else `usual` below the home. `variable` may be NULL. */
char *reader_directory(const AgentSettings *settings, const char *variable, const char *usual);

/* False if no setting in the text can change where requests go, however it is to be parsed. */
bool reader_may_name_gateway(Span text);

/* Lays the file `name` in `directory` over `into`, if there is such a file. One that cannot be
 * parsed is an error only if it may name a gateway. */
bool reader_merge(const AgentSettings *settings, json_t *into, const char *directory,
                  const char *name, SettingsFormat format, GError **error);

/* A JSON value as that of a variable; NULL for NULL. */
char *reader_text(const json_t *value);

/* Whether a variable with this value, which may be NULL, turns a switch on. */
bool reader_is_on(const char *value);

/* Does nothing if `value` is NULL. */
void reader_set(AgentSettings *settings, const char *variable, const char *value,
                const char *origin);

/* Sets each member of an object. Without `replace`, a variable that is set stays. */
void reader_set_all(AgentSettings *settings, const json_t *variables, bool replace,
                    const char *origin);

/* "$NAME", or "NAME in FILE". */
char *reader_origin(const AgentSettings *settings, const char *variable);

/* The words that follow the agent's own name in the command; none if it is not there. */
char **reader_arguments(const AgentSettings *settings);

/* Each value of an option on the agent's command line. `letter` is such as "-p", or NULL. */
GPtrArray *reader_options(const AgentSettings *settings, const char *name, const char *letter);

/* The last of those, or NULL. */
const char *reader_option(const AgentSettings *settings, const char *name, const char *letter);

/* In the preset; NULL if it has no such provider. */
json_t *reader_provider(const AgentSettings *settings, const char *name);

/* The provider's, which is made if need be. With no `text`, it only has headers so far. */
Gateway *reader_gateway(AgentSettings *settings, const char *provider);

Gateway *reader_set_url(AgentSettings *settings, const char *provider, const char *text,
                        const char *origin);

/* Takes "Name: value" entries, between which `separator`, a regular expression, stands. */
void reader_add_headers(Gateway *gateway, const char *text, const char *separator);

/* Adds to the files that the agent gets if the provider has a gateway. Takes `content`. */
void reader_add_file(json_t *provider, const char *path, json_t *content);

/* Is false, with an error which says that the run cannot follow `what`, and what to do. */
bool reader_refuse(const AgentSettings *settings, const char *what, GError **error);

void gateway_free(Gateway *gateway);
