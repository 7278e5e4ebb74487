/* The flags and steps that `postern secret` and `postern mcp` share. Both commands keep entries
 * in the encrypted secret store (vault/client.h). Each entry has a scope, which says which runs
 * get it: for example "user", "org", or one repository. */
#pragma once

#include "cli/setting_flags.h"
#include "vault/client.h"

/* Start with a zeroed struct. command_parse() fills in the first four fields. */
typedef struct {
    SettingWords settings;
    char *config_path;
    char *scope; /* as typed after --scope, or NULL */
    gboolean json;
    /* Set by store_flags_open(). */
    char *state; /* the path of the state directory */
    Config *config;
    Vault vault;
} StoreFlags;

/* The option-table entries for a StoreFlags. Each command adds its own --scope. */
/* clang-format off */
#define STORE_FLAGS(flags)                                                                                         \
    {"config", 0, 0, G_OPTION_ARG_FILENAME, &(flags).config_path, "Read this, not your config.yaml", "FILE"},      \
    setting_flag(&(flags).settings, KEY_CONNECT_TO, "Reach KMS at another address", "HOST:PORT:ADDR:PORT"),        \
    setting_flag(&(flags).settings, KEY_UPSTREAM_CAS, "Trust this CA as well", "FILE"),                            \
    {"json", 0, 0, G_OPTION_ARG_NONE, &(flags).json, "List as JSON", NULL}
/* clang-format on */

/* Call this after command_parse(). Loads the config, and makes `flags->vault` ready to use. */
bool store_flags_open(StoreFlags *flags, GError **error);

/* Returns the scope that the user chose, or else `default_scope`, in the form in which it is
 * stored. The caller frees it. The scope "repo" becomes the name of the current repository. The
 * scope of a repository or a project is an error unless `allows_repository` is set. */
char *store_flags_scope(const StoreFlags *flags, const char *default_scope, bool allows_repository,
                        GError **error);

/* Prints the entries of `class`, such as CLASS_MCP, or all entries if `class` is NULL. Asterisks
 * stand in for each value. */
bool store_flags_list(const StoreFlags *flags, const char *class, GError **error);

void store_flags_clear(StoreFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoreFlags, store_flags_clear)
