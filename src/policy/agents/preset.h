/* A preset is what Postern knows about one coding agent: its command names, its model providers and
 * their routes, and the variables and files that it needs in a sandbox. The built-in presets are in
 * data/agents.json, and docs/agents.md has the schema. Any program that must recognise or set up an
 * agent calls this module, which does no I/O.
 *
 * Each `config` parameter supplies the user's own presets, from the `agents` key, which a
 * repository cannot set. A preset there with the name of a built-in one is merged over it by
 * preset_merge(). */
#pragma once

#include "policy/config/config.h"

/* A preset whose `spec` has been validated, so every member has the type that the schema gives
 * it. */
typedef struct {
    char *name;
    json_t *spec;
} Preset;

/* Returns the preset called `name`, in any letter case. An unknown name is an error. */
Preset *preset_named(const Config *config, const char *name, GError **error);

/* Returns the name of the preset whose program `command` runs, directly or through a launcher such
 * as npx. Returns NULL if there is none. */
char *preset_detect(const Config *config, char **command);

/* Whether `command` runs a package through a launcher such as npx. */
bool preset_has_launcher(char *const *command);

/* Returns the name of the preset for a run: the one named by --agent, else the one detected from
 * `command`, else the config's `agent`. Returns NULL if there is none. */
char *preset_choose(const Config *config, char **command);

/* Returns a package name without its version: "@openai/codex" for "@openai/codex@latest". */
char *preset_package_of(const char *word);

/* Returns a new reference to a provider definition that presets share, such as "openai", or NULL if
 * there is none of that name. */
json_t *preset_common_provider(const char *name);

/* Whether any preset reads a model provider's API key from the variable `name`. */
bool preset_is_provider_key(const Config *config, const char *name);

/* Whether `preset` reads a model provider's API key from the variable `name`. */
bool preset_reads_key(const Preset *preset, const char *name);

/* Validates every preset that `config` defines or changes. An error begins with the file and
 * line. */
bool preset_check_own(const Config *config, GError **error);

void preset_free(Preset *preset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preset, preset_free)

/* Merges the JSON object `over`, which may be NULL, into `base`. Objects are merged member by
 * member, null removes a member, and any other value replaces it. */
void preset_merge(json_t *base, const json_t *over);

/* Merges `more` into `files`, both of which map paths to templates. It works as preset_merge()
 * does, except that a template that is a list of lines is appended to an existing list. */
void preset_add_files(json_t *files, json_t *more);
