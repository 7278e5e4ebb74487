#include "fuzz.h"
#include "policy/packages/lockfile/source.h"
#include "policy/packages/lockfile/walk.h"

static void assert_inside(const Span *input, Span part)
{
    g_assert_true(part.data >= input->data && part.data + part.len <= input->data + input->len);
}

static void visit(Walk *walk, Span value)
{
    assert_inside(walk->data, value);
    PackageSource source;
    if (source_parse(value, &source))
        assert_inside(&(Span){source.storage, sizeof source.storage}, source.path);
}

/* The scanners alone, which is many times as fast as lockfile.c. Each value lies in the input, and
 * a failure has a cause. */
void fuzz_one(Span input)
{
    static const WalkSyntax syntaxes[] = {
        walk_json, walk_toml,       walk_yaml,         walk_yarn,   walk_bundler,
        walk_xml,  walk_settings,   walk_requirements, walk_go_sum, walk_gradle,
        walk_ruby, walk_bun_binary, walk_ini,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(syntaxes); i++) {
        Walk walk = {.rest = input, .visit = visit, .data = &input};
        if (!syntaxes[i](&walk))
            g_assert_nonnull(walk.problem);
        assert_inside(&input, walk.rest);
    }
}
