#include "gate/paths.h"
#include "fuzz.h"

/* No path is freed by its letter case, by being a link, or by what is put below a protected one. */
void fuzz_one(Span input)
{
    static PathRules *rules;
    rules = rules ?: path_rules_new(NULL, NULL, NULL);
    g_autofree char *path = span_dup(input);
    PathClass class = path_judge(rules, path, false).class;

    g_autofree char *capitals = g_ascii_strup(path, -1);
    g_assert_true(class == PATH_FREE || path_judge(rules, capitals, false).class != PATH_FREE);
    g_assert_true(class == PATH_FREE || path_judge(rules, path, true).class != PATH_FREE);

    g_autofree char *workflow = g_strconcat(".github/", path, NULL);
    g_assert_cmpint(path_judge(rules, workflow, false).class, <=, PATH_GITHUB);
    g_autofree char *config = g_strconcat(path, "/.git/config", NULL);
    g_assert_cmpint(path_judge(rules, config, false).class, ==, PATH_ILLEGAL);
}
