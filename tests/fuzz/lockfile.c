#include "../unit/registries/derive.h"
#include "fuzz.h"

/* The first byte picks the file. One that gets a warning allows nothing, and every other host that
 * one names makes a valid rule. */
void fuzz_one(Span input)
{
    static const char *const paths[] = {
        "package-lock.json", "pnpm-lock.yaml", "yarn.lock",  ".npmrc",       ".yarnrc.yml",
        "bun.lock",          "bun.lockb",      "Cargo.lock", "go.sum",       "uv.lock",
        "requirements.txt",  "Pipfile.lock",   "Gemfile",    "Gemfile.lock", "pom.xml",
        "build.gradle",      "deno.lock",      "pdm.lock",   "pylock.toml",  "setup.cfg",
    };
    if (input.len == 0)
        return;
    const char *path = paths[(guchar)input.data[0] % G_N_ELEMENTS(paths)];
    g_auto(Derived) derived = derive(REGISTRIES_LOCKED, path, span_skip(input, 1));
    if (strstr(derived.warnings, "allows no registry"))
        g_assert_true(!*derived.allowed && !*derived.others && !*derived.packages);
    g_assert_true(g_str_is_ascii(derived.others) && g_str_is_ascii(derived.packages));
}
