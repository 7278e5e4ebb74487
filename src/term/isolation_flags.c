#include "term/isolation_flags.h"

static void add_flag(GStrvBuilder *words, const char *flag, const char *value)
{
    g_autofree char *word = g_strconcat(flag, "=", value, NULL);
    g_strv_builder_add(words, word);
}

void isolation_flags_add(GStrvBuilder *words, const Isolation *isolation)
{
    if (isolation->kind != ISOLATION_NAMESPACE)
        add_flag(words, "--isolation", isolation_name(isolation->kind));
    if (!isolation_is_vm(isolation->kind))
        return;
    if (isolation->emulate)
        g_strv_builder_add(words, "--emulate");
    if (isolation->kernel) {
        g_autofree char *kernel = g_canonicalize_filename(isolation->kernel, NULL);
        add_flag(words, "--vm-kernel", kernel);
    }
}
