/* Flags that stand for keys of the config. Each may be repeated; a key with one value takes the
 * last. */
#pragma once

#include "policy/config/config.h"

/* Starts zeroed. */
typedef struct {
    char **given[KEY_COUNT];
    gboolean switched_on[KEY_COUNT];
} SettingWords;

GOptionEntry setting_flag(SettingWords *words, ConfigKey key, const char *help,
                          const char *operand);

/* For a key that is true or false: a flag with no operand. */
GOptionEntry setting_switch(SettingWords *words, ConfigKey key, const char *help);

/* Those of every command that talks to a forge. */
/* clang-format off */
#define FORGE_FLAGS(words)                                                                         \
    setting_flag(words, KEY_GITHUB_HOST, "The host of GitHub Enterprise Server", "HOST"),          \
    setting_flag(words, KEY_CONNECT_TO, "Reach a host at another address", "HOST:PORT:ADDR:PORT"), \
    setting_flag(words, KEY_UPSTREAM_CAS, "Trust this CA as well", "FILE")

#define ISOLATION_FLAGS(words)                                                                     \
    setting_flag(words, KEY_ISOLATION, "The kind of sandbox", "namespace|gvisor|vm|local"),        \
    setting_switch(words, KEY_VM_EMULATE, "Emulate the VM, slowly, in place of using KVM"),        \
    setting_flag(words, KEY_VM_KERNEL, "The kernel for a VM", "PATH")

/* Those of every command that starts a sandbox for a repository's code. */
#define SANDBOX_FLAGS(words)                                                                       \
    ISOLATION_FLAGS(words),                                                                        \
    setting_flag(words, KEY_ROOTFS, "A directory or an OCI layout as the root", "PATH[:TAG]")
/* clang-format on */

Config *setting_words_read(const SettingWords *words, GError **error);

void setting_words_clear(SettingWords *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SettingWords, setting_words_clear)
