#include "fuzz.h"
#include "policy/config/trust.h"

/* Whatever a repository's file says, with no ceiling and no trust it is granted no host. */
void fuzz_one(Span input)
{
    g_autoptr(Config) own = config_new();
    config_add_file(own, FROM_OPERATOR, "f", input, NULL);

    g_autoptr(Config) requests = config_new(), in_force = config_new();
    g_autoptr(GError) error = NULL;
    if (!config_add_file(requests, FROM_REPOSITORY, "f", input, &error))
        g_assert_true(g_str_has_prefix(error->message, "f:"));
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        const GPtrArray *settings = config_all(requests, key);
        g_assert_true(settings->len == 0 || config_keys[key].right != REPOSITORY_NEVER);
        for (guint i = 0; config_keys[key].right == REPOSITORY_ASKS && i < settings->len; i++)
            g_assert_cmpint(trust_judge(in_force, NULL, settings->pdata[i]), ==, TRUST_WAITS);
    }
}
