/* The structs that hold an agent's settings. */
#pragma once

#include "policy/agents/base_url.h"
#include "policy/agents/preset.h"

enum {
    SETTINGS_FILE_BYTES_MAX = 512 * 1024 * 1024
};

/* The base URL that is in force for one provider. */
typedef struct {
    char *text;
    char *origin;              /* for messages, such as "$ANTHROPIC_BASE_URL" */
    json_t *headers;           /* values by name */
    bool is_on_command_line;   /* so the agent cannot be given an alias for it */
    bool is_for_api_keys_only; /* the agent ignores it outside, so a subscription may too */

    /* What follows is known once all sources have been read. */
    BaseUrl url;
    bool is_at_preset_host;    /* at the host that Postern's config or the built-in preset names */
    bool is_named_by_operator; /* that, or given with `env` */
    bool is_from_postern_config; /* the agent would not use it outside */
} Gateway;

typedef struct {
    const Config *config;
    const Config *whole; /* has the `env` and `credentials` that an internal run is not given */
    char **command;
    char **env;
    const char *cwd;
    /* Gives NULL with no error if there is no such file. NULL itself on a worker, whose files and
     * keys are nobody's. */
    GString *(*read)(const char *path, GError **error);
    char **(*list)(const char *directory); /* the names in it; set if `read` is */
} SettingsSources;

typedef struct {
    Preset *preset;   /* with the providers that the user has defined; NULL if there is no agent */
    char **variables; /* as the agent has them outside */
    char **own_keys;  /* the same, or none on a worker */
    char **keys;      /* those, to which the caller adds the stored ones */
    GHashTable *gateways;   /* a Gateway by its provider's name */
    char *login_conflict;   /* the setting that a subscription cannot follow, or NULL */
    bool is_set_up_by_hand; /* the operator has arranged the way to a model, so no provider opens */
    json_t *origins;        /* the file that set a variable, by its name */
    json_t *provider_errors; /* by its name, why a provider must not be opened */
    const char *key_advice;  /* for a user who has no key; or NULL */
    json_t *project_files;
    const SettingsSources *sources; /* only while reading */
} AgentSettings;

void agent_settings_free(AgentSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AgentSettings, agent_settings_free)

/* NULL if it is not set, or is empty. */
const char *agent_settings_get(const AgentSettings *settings, const char *variable);
