/* A Config holds the settings of a run, from defaults, the user's config file, the repository's
 * .postern.yaml and flags. Each setting remembers where it came from, which decides its precedence
 * and is shown in messages. This module does no I/O.
 *
 * To add a key: a ConfigKey here, its row in config_keys.c, its flag in model/run_options.c, and a
 * line in docs/configuration.md. `postern policy` and `postern trust` need only the row. */
#pragma once

#include "base/json.h"

#include <stdint.h>

#define CONFIG_REPOSITORY_FILE ".postern.yaml"
#define CONFIG_SEVERITIES "info", "low", "medium", "high", "critical"

typedef enum {
    KEY_ALLOW,
    KEY_CEILING,
    KEY_REGISTRIES,
    KEY_FORGE,
    KEY_GITHUB_HOST,
    KEY_GITHUB_APP_ID,
    KEY_GITHUB_KEY_FILE,
    KEY_GITHUB_WRITES,
    KEY_GITHUB_LINKS,
    KEY_PROJECTS,
    KEY_HOST_PORTS,
    KEY_PUBLISH,
    KEY_CONNECT_TO,
    KEY_UPSTREAM_CAS,
    KEY_CREDENTIALS,
    KEY_ENV,
    KEY_MOUNTS,
    KEY_PERSONAL,
    KEY_INCLUDE,
    KEY_AGENT,
    KEY_AGENTS,
    KEY_CONNECTION,
    KEY_TIER,
    KEY_MAX_REQUESTS,
    KEY_MAX_TOKENS,
    KEY_TIMEOUT,
    KEY_MEMORY,
    KEY_PIDS,
    KEY_CPUS,
    KEY_DISK,
    KEY_LIMITS_REQUIRED,
    KEY_ISOLATION,
    KEY_ISOLATION_MINIMUM,
    KEY_ISOLATION_TIERS,
    KEY_ISOLATION_PROFILES,
    KEY_ISOLATION_PROJECTS,
    KEY_VM_EMULATE,
    KEY_VM_ROOT,
    KEY_VM_KERNEL,
    KEY_ROOTFS,
    KEY_ROOTFS_CEILING,
    KEY_GATE_PROTECT,
    KEY_GATE_UNPROTECT,
    KEY_GATE_FILES,
    KEY_GATE_LINES,
    KEY_GATE_FILE_SIZE,
    KEY_GATE_TIMEOUT,
    KEY_REVIEW_ENABLED,
    KEY_REVIEW_AGENT,
    KEY_REVIEW_MODEL,
    KEY_REVIEW_DRAFTS,
    KEY_REVIEW_SEVERITY,
    KEY_REVIEW_IGNORE,
    KEY_REVIEW_INSTRUCTIONS,
    KEY_REVIEW_FILES,
    KEY_REVIEW_LINES,
    KEY_REVIEW_COMMENTS,
    KEY_REVIEW_FINDINGS,
    KEY_PROFILE,
    KEY_TOOL_POLICY,
    KEY_CHANNEL,
    KEY_SECRETS_KEY_DIR,
    KEY_SECRETS_KMS_KEY,
    KEY_ASK_HOSTS,
    KEY_ASK_FORGE,
    KEY_ASK_COMMANDS,
    KEY_ASK_PATHS,
    KEY_ASK_TIMEOUT,
    KEY_SETUP_RUN,
    KEY_SETUP_INPUTS,
    KEY_SETUP_CREDENTIALS,
    KEY_CACHE_SIZE,
    KEY_THREAD_IDLE,
    KEY_TERMINAL_COPY,
    KEY_TERMINAL_ESCAPE_KEY,
    KEY_COUNT,
} ConfigKey;

/* The `number` of a `registries` or `forge` setting, from the least access to the most. */
enum {
    CONFIG_REGISTRIES_NONE = 1,
    CONFIG_REGISTRIES_LOCKED,
    CONFIG_REGISTRIES_OPEN,
};
enum {
    CONFIG_FORGE_NONE = 1,
    CONFIG_FORGE_FETCH,
    CONFIG_FORGE_READ,
};

enum {
    CONFIG_REVIEW_FINDINGS_MAX = 200,
    CONFIG_REVIEW_FILES_MAX = 3000, /* GitHub shows no more of a pull request */
};

/* In rising order of precedence. FROM_OPERATOR is the user's config file. A repository's setting
 * counts only once trust.h has admitted it. */
typedef enum {
    FROM_DEFAULT,
    FROM_OPERATOR,
    FROM_REPOSITORY,
    FROM_FLAG,
} ConfigSource;

/* One value, or one member of a list. */
typedef struct {
    ConfigKey key;
    ConfigSource source;
    char *origin; /* "--allow", "FILE:LINE" or "default" */
    char *text;   /* in canonical form */
    /* The value of an amount, a switch or a mode. Less allows less, but an amount of zero means no
     * limit. */
    uint64_t number;
    json_t *details; /* the other keys of a host given as a map, or a SHAPE_NAMED value; or NULL */
} Setting;

typedef enum {
    SHAPE_ONE,   /* one value; the source with the highest precedence wins */
    SHAPE_LIST,  /* all sources add up */
    SHAPE_PAIRS, /* a list of NAME=VALUE, which a file may write as a map */
    SHAPE_HOSTS, /* a list whose members may be maps with a "host" */
    SHAPE_NAMED, /* a map of anything: the text is a name, and the details are its value */
} ConfigShape;

/* Whether a repository's .postern.yaml may set a key, and when that needs `postern trust`. */
typedef enum {
    REPOSITORY_NEVER,
    REPOSITORY_TIGHTENS, /* always: no value can give the run more access */
    REPOSITORY_LOWERS,   /* a lower number counts at once; a higher one needs trust */
    REPOSITORY_ASKS,     /* needs trust, unless it turns a switch off */
} RepositoryRight;

typedef struct {
    const char *name; /* with a dot for each level, as in "limits.memory" */
    const char *flag; /* or NULL */
    ConfigShape shape;
    RepositoryRight right;
    /* Checks the text, and may rewrite it and set the number. NULL takes any text. */
    bool (*parse)(Setting *setting, GError **error);
    char *(*print)(uint64_t number); /* for a key that has a number */
    bool is_path;                    /* in a file, it is relative to that file, or begins with ~/ */
} ConfigKeyInfo;

extern const ConfigKeyInfo config_keys[KEY_COUNT];

/* Returns the key with this name, such as "limits.memory", or KEY_COUNT if there is none. */
ConfigKey config_key_named(const char *name);

/* Whether a variable can have this name. The error does not repeat it: it may be a key that the
 * shell expanded. */
bool config_check_variable(const char *name, GError **error);

/* Whether `text` names a key or an alias of AWS KMS. */
bool config_is_kms_arn(const char *text);

/* The text is parsed as the key's row says, and an error begins with `origin`. */
Setting *setting_new(ConfigKey key, ConfigSource source, const char *origin, const char *text,
                     GError **error);
/* As setting_new(), for a value that a file gives as a map. `details` has the map's other keys. */
Setting *setting_new_detailed(ConfigKey key, ConfigSource source, const char *origin,
                              const char *text, json_t *details, GError **error);
Setting *setting_copy(const Setting *setting);
void setting_free(Setting *setting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Setting, setting_free)

typedef struct Config Config;

Config *config_new(void);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* Each of these adds copies. */
void config_add(Config *config, const Setting *setting);
void config_add_all(Config *config, const Config *more);

void config_add_default(Config *config, ConfigKey key, uint64_t number);

/* `words` are the values that the key's flag was given; NULL for none. */
bool config_add_flag(Config *config, ConfigKey key, char *const *words, GError **error);

/* Adds the settings of a YAML file. With FROM_REPOSITORY, a key that is not a repository's to set
 * is an error, and the rest are only requests: see trust.h. An error begins with "PATH:LINE: ". */
bool config_add_file(Config *config, ConfigSource source, const char *path, Span bytes,
                     GError **error);

/* Every Setting of the key, in rising order of precedence. */
const GPtrArray *config_all(const Config *config, ConfigKey key);

/* The key's setting with the highest precedence, or its text; NULL if the key is not set. */
const Setting *config_get(const Config *config, ConfigKey key);
const char *config_text(const Config *config, ConfigKey key);
uint64_t config_number(const Config *config, ConfigKey key); /* or 0 */

/* The texts of a list, newly allocated. */
char **config_texts(const Config *config, ConfigKey key);

/* Whether the run has `tier: public`, which is for code or prompts from strangers. */
bool config_is_public(const Config *config);
