/* The input and the result of agent_settings_read() (see policy/agents/settings.h), which finds
 * where the user's own settings send a coding agent's model requests. The readers in this folder
 * fill in an AgentSettings, and agent_grant.c turns it into rules of a run's policy. It holds real
 * API keys, so it stays in the supervisor. This module does no I/O.
 *
 * A provider is a model service listed in the agent's preset. A gateway is a server that the user
 * has put in place of a provider's usual host. */
#pragma once

#include "policy/agents/base_url.h"
#include "policy/agents/preset.h"

enum {
    SETTINGS_FILE_BYTES_MAX = 512 * 1024 * 1024
};

/* The gateway that is in force for one provider. */
typedef struct {
    char *text;      /* the base URL as the user wrote it */
    char *origin;    /* where it was set, for messages, such as "$ANTHROPIC_BASE_URL" */
    json_t *headers; /* extra HTTP headers for the gateway: values by name */
    /* The URL is in the agent's arguments, so it cannot be replaced by an alias (base_url.h). */
    bool is_on_command_line;
    /* The agent itself ignores this setting, so it does not conflict with a subscription login. */
    bool is_for_api_keys_only;

    /* The remaining members are set once all sources have been read. */
    BaseUrl url;
    /* The URL has the host that Postern's config or the built-in preset gives the provider. */
    bool is_at_preset_host;
    /* `is_at_preset_host` is true, or the URL was given with Postern's `env` setting. Only then may
     * a provider's key from the secret store be sent there. */
    bool is_named_by_operator;
    /* Only Postern's config names the URL, so without Postern the agent would not use it. */
    bool is_from_postern_config;
} Gateway;

/* The user's own credentials for a cloud; see cloud/identity.h. */
typedef struct {
    const char *name;    /* of the credential in the policy; NULL if the agent has a key instead */
    char *source;        /* whose they are, or where they were found, for messages */
    char *file;          /* the path of the file that holds such credentials */
    GPtrArray *aws_keys; /* of Secret; NULL for Google */
    json_t *google;      /* the parsed file; NULL for AWS */
    char *quota_project; /* the Google project whose quota is used, or NULL */
} CloudIdentity;

/* The cloud whose model service the agent is set to use; see cloud/choice.h. */
typedef struct {
    char *title;     /* such as "Amazon Bedrock in us-east-1" */
    char *origin;    /* the setting that chose it, for messages */
    char *region;    /* or NULL */
    char **env;      /* NAME=VALUE for the agent */
    json_t *headers; /* the user's extra HTTP headers: values by name */
    CloudIdentity identity;
    char *key_variable; /* where the agent gets the placeholder for `identity` */
} Cloud;

/* Where settings are read from. */
typedef struct {
    const Config *config; /* the run's config */
    /* Usually equal to `config`. A run that Postern starts for its own purposes, such as a review,
     * is not given the user's `env` and `credentials`; this config still has them. */
    const Config *whole;
    char **command; /* the run's command line */
    char **env;     /* the user's environment */
    const char *cwd;
    /* Reads a file, and returns NULL with no error if there is no such file. On a worker this
     * member is NULL, since the files and keys of that machine do not belong to the run's user. */
    GString *(*read)(const char *path, GError **error);
    /* Lists the names in a directory. It must be set if `read` is. */
    char **(*list)(const char *directory);
} SettingsSources;

typedef struct {
    Preset *preset;   /* with any providers that the user defined; NULL if there is no agent */
    char **variables; /* the environment that the agent would have without Postern */
    char **own_keys;  /* a copy of `variables` in which to look for keys; empty on a worker */
    /* `own_keys`, to which the caller adds keys from the secret store */
    char **keys;
    GHashTable *gateways; /* maps a provider's name to its Gateway */
    Cloud *cloud;         /* NULL if the agent uses its usual providers */
    char *login_conflict; /* names a setting that rules out a subscription login, or NULL */
    /* The user has arranged access to a model with flags, so no provider is opened. */
    bool is_set_up_by_hand;
    json_t *origins;         /* maps a variable's name to the file that set it */
    json_t *provider_errors; /* maps a provider's name to the reason why it must not be opened */
    /* The token of a Claude subscription, which the caller sets; see subscription.h. It is empty if
     * the user has none, and NULL if the run must not have one. */
    char *subscription_token;
    const char *key_advice;         /* a hint to show if the user has no key, or NULL */
    json_t *project_files;          /* a cache for project_files.c: parsed files by path */
    const SettingsSources *sources; /* valid only during agent_settings_read() */
} AgentSettings;

void agent_settings_free(AgentSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AgentSettings, agent_settings_free)

/* Whether the preset is the built-in one called `agent`, or takes its settings as that does. */
bool agent_settings_is_for(const AgentSettings *settings, const char *agent);

/* Returns the value of `variable` in settings->variables, or NULL if it is unset or empty. */
const char *agent_settings_get(const AgentSettings *settings, const char *variable);

/* Copies the user's variables that the "pass" of `part` lists to *env, unless they are set there.
 * `part` is a gateway or a login of a preset. */
void agent_settings_pass(const AgentSettings *settings, const json_t *part, char ***env);
