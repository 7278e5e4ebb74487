/* What `postern secret` and `postern mcp` have in common. */
#pragma once

#include "cli/setting_flags.h"
#include "vault/client.h"

/* Starts zeroed. */
typedef struct {
    SettingWords settings;
    char *config_path;
    char *scope;
    gboolean json;
    /* Set by store_flags_open(). */
    char *state;
    Config *config;
    Vault vault;
} StoreFlags;

/* clang-format off */
#define STORE_FLAGS(flags)                                                                                         \
    {"config", 0, 0, G_OPTION_ARG_FILENAME, &(flags).config_path, "Read this, not your config.yaml", "FILE"},      \
    setting_flag(&(flags).settings, KEY_CONNECT_TO, "Reach KMS at another address", "HOST:PORT:ADDR:PORT"),        \
    setting_flag(&(flags).settings, KEY_UPSTREAM_CAS, "Trust this CA as well", "FILE"),                            \
    {"json", 0, 0, G_OPTION_ARG_NONE, &(flags).json, "List as JSON", NULL}
/* clang-format on */

bool store_flags_open(StoreFlags *flags, GError **error);

/* The scope in its stored form; `usual` if none was given. "repo" is the current repository. Only
 * with `narrow` may it be a repository or a project. */
char *store_flags_scope(const StoreFlags *flags, const char *default_scope, bool allows_repository,
                        GError **error);

/* The entries of `class`, or all if it is NULL, with asterisks for each value. */
bool store_flags_list(const StoreFlags *flags, const char *class, GError **error);

void store_flags_clear(StoreFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoreFlags, store_flags_clear)
