/* Command-line flags that set keys of the config, such as --github-host, for commands that do
 * not take the options of a run. A command puts setting_flag() entries in its option table,
 * calls command_parse(), and then setting_words_read(). Each flag may be repeated; a key that
 * has only one value takes the last. */
#pragma once

#include "policy/config/config.h"

/* What the user typed for each key, not yet checked. Start with a zeroed struct. */
typedef struct {
    char **given[KEY_COUNT];
    gboolean switched_on[KEY_COUNT];
} SettingWords;

/* Returns the option-table entry for the flag of `key`, which stores its values in `words`.
 * `help` and `operand`, the value's name such as "FILE", are shown by --help. */
GOptionEntry setting_flag(SettingWords *words, ConfigKey key, const char *help,
                          const char *operand);

/* As setting_flag(), for a key that is true or false. Its flag takes no value. */
GOptionEntry setting_switch(SettingWords *words, ConfigKey key, const char *help);

/* The entries for every command that talks to a forge, which is a git host such as GitHub. */
/* clang-format off */
#define FORGE_FLAGS(words)                                                                         \
    setting_flag(words, KEY_GITHUB_HOST, "The host of GitHub Enterprise Server", "HOST"),          \
    setting_flag(words, KEY_CONNECT_TO, "Reach a host at another address", "HOST:PORT:ADDR:PORT"), \
    setting_flag(words, KEY_UPSTREAM_CAS, "Trust this CA as well", "FILE")

/* The entries that choose the kind of sandbox. */
#define ISOLATION_FLAGS(words)                                                                     \
    setting_flag(words, KEY_ISOLATION, "The kind of sandbox", "namespace|gvisor|vm|local"),        \
    setting_switch(words, KEY_VM_EMULATE, "Emulate the VM, slowly, in place of using KVM"),        \
    setting_flag(words, KEY_VM_KERNEL, "The kernel for a VM", "PATH")

/* The entries for every command that starts a sandbox for a repository's code. */
#define SANDBOX_FLAGS(words)                                                                       \
    ISOLATION_FLAGS(words),                                                                        \
    setting_flag(words, KEY_ROOTFS, "A directory or an OCI layout as the root", "PATH[:TAG]")
/* clang-format on */

/* Returns a new Config that holds only the flags that were given. Fails if a value is invalid. */
Config *setting_words_read(const SettingWords *words, GError **error);

void setting_words_clear(SettingWords *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SettingWords, setting_words_clear)
