/* What Postern knows about each coding agent: data/agents.json, and the operator's `agents`.
 * docs/agents.md has the schema. Pure. */
#pragma once

#include "policy/config/config.h"

/* Checked, so every member has the shape that the schema gives it. */
typedef struct {
    char *name;
    json_t *spec;
} Preset;

/* In each of these, `config` has the operator's own presets. One that has the name of a
 * built-in preset is laid over it: maps are merged, null removes, and anything else replaces. */

/* An unknown name is an error. */
Preset *preset_named(const Config *config, const char *name, GError **error);

/* The name of the preset whose program or package the command runs, or NULL. */
char *preset_detect(const Config *config, char **command);

/* The name of a run's preset: by --agent, else by the command, else by the config. Or NULL. */
char *preset_choose(const Config *config, char **command);

/* A word such as "@openai/codex@latest", without the version. */
char *preset_package_of(const char *word);

/* One of the providers that presets start from, such as "openai"; or NULL. */
json_t *preset_common_provider(const char *name);

/* Whether any preset reads a model key from this variable. */
bool preset_is_provider_key(const Config *config, const char *name);
bool preset_reads_key(const Preset *preset, const char *name);

/* An error begins with the place in the operator's file. */
bool preset_check_own(const Config *config, GError **error);

void preset_free(Preset *preset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preset, preset_free)

/* Lays the members of `over`, which may be NULL, onto `base`, as above. */
void preset_merge(json_t *base, const json_t *over);

/* The same for the files of a preset, except that lines are added to lines. */
void preset_add_files(json_t *files, json_t *more);
