/* Declares the function that reads each coding agent's own settings, and the helpers that those
 * functions share. agents/settings.c calls the reader that the agent's preset names. A reader looks
 * at the agent's files, variables and command line, all of which belong to the user and are
 * trusted, and records variables and gateways in an AgentSettings (see types.h). */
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
bool settings_read_copilot(AgentSettings *settings, GError **error);
bool settings_read_gemini(AgentSettings *settings, GError **error);
bool settings_read_opencode(AgentSettings *settings, GError **error);
bool settings_read_pi(AgentSettings *settings, GError **error);
bool settings_read_qwen(AgentSettings *settings, GError **error);

/* Returns the value of `variable` if that is set, and otherwise the path `usual` in the user's
 * home. `variable` may be NULL, and a NULL `usual` gives the home itself. */
char *reader_directory(const AgentSettings *settings, const char *variable, const char *usual);

/* A quick test, without parsing. It returns false only if no setting in `text` can change where
 * model requests go. */
bool reader_may_name_gateway(Span text);

/* Parses the file `directory`/`name` with `format`, and merges it into `into`. With a NULL `name`,
 * `directory` is the file's whole path. A missing file is ignored, and so is one that cannot be
 * parsed, unless it may name a gateway. */
bool reader_merge(const AgentSettings *settings, json_t *into, const char *directory,
                  const char *name, SettingsFormat format, GError **error);

/* Converts a JSON value to the text of an environment variable. Returns NULL for NULL. */
char *reader_text(const json_t *value);

/* Whether a variable with this `value` turns a switch on. NULL, "", "0", "false", "no" and "off" do
 * not. */
bool reader_is_on(const char *value);

/* Sets `variable` in settings->variables, and remembers `origin`, the file that set it. Does
 * nothing if `value` is NULL or the name is not valid. */
void reader_set(AgentSettings *settings, const char *variable, const char *value,
                const char *origin);

/* Calls reader_set() for each member of the JSON object `variables`. Unless `replace` is true, a
 * variable that is set already keeps its value. */
void reader_set_all(AgentSettings *settings, const json_t *variables, bool replace,
                    const char *origin);

/* Takes the variables that are not set already from the file .env in `directory`, or if that sets
 * none, from the one in `home`. */
bool reader_take_dotenv(AgentSettings *settings, const char *directory, const char *home,
                        GError **error);

/* Returns `text` with each $NAME and ${NAME} replaced by that variable's value. "$$" stands for
 * "$", and "$!" for "!". */
char *reader_expand(const AgentSettings *settings, const char *text);

/* Says where `variable` was set, for a message: "$NAME", or "NAME in FILE". */
char *reader_origin(const AgentSettings *settings, const char *variable);

/* Returns the words of the run's command that follow the agent's name, borrowed. The list is empty
 * if the command does not name the agent. */
char **reader_arguments(const AgentSettings *settings);

/* Returns every value that the agent's command line gives the option `name`, such as "--profile".
 * `letter` is its short form, such as "-p", or NULL. */
GPtrArray *reader_options(const AgentSettings *settings, const char *name, const char *letter);

/* Returns the last value that reader_options() would list, or NULL if the option is not given. */
const char *reader_option(const AgentSettings *settings, const char *name, const char *letter);

/* Returns the preset's provider called `name`, or NULL if there is none. */
json_t *reader_provider(const AgentSettings *settings, const char *name);

/* Removes every provider from the preset but the one called `name`, which must exist. */
void reader_keep_provider(AgentSettings *settings, const char *name);

/* Returns the Gateway of `provider`, and creates it if need be. A new one has no `text`, and only
 * collects headers until a URL is set. */
Gateway *reader_gateway(AgentSettings *settings, const char *provider);

/* Sets the base URL of `provider` to `text`, and returns its Gateway. `origin` names the setting,
 * for messages. */
Gateway *reader_set_url(AgentSettings *settings, const char *provider, const char *text,
                        const char *origin);

/* Adds the "Name: value" entries in `text`, which may be NULL, to the gateway's headers.
 * `separator` is a regular expression that matches what stands between entries. */
void reader_add_headers(Gateway *gateway, const char *text, const char *separator);

/* Adds a template for the file `path` in the sandbox's home. The file is written only if `provider`
 * turns out to have a gateway. Takes ownership of `content`. */
void reader_add_file(json_t *provider, const char *path, json_t *content);

/* Returns false, with an error which says that the setting `what` sends the agent to an unsupported
 * service, and what the user can do about it. */
bool reader_refuse(const AgentSettings *settings, const char *what, GError **error);

void gateway_free(Gateway *gateway);
