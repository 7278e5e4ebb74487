#include "isolation/backend.h"
#include "isolation/operations.h"

/* A server's database has these numbers. */
static void test_ranks_are_stable(void)
{
    static const struct {
        const char *name;
        int rank;
    } rows[] = {{"local", 1}, {"namespace", 2}, {"gvisor", 3}, {"vm", 4}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpint(isolation_rank(isolation_named(rows[i].name)), ==, rows[i].rank);
}

static void test_a_stored_rank_never_means_no_sandbox(void)
{
    static const struct {
        int64_t rank;
        const char *name;
    } rows[] = {{-1, "namespace"}, {0, "namespace"}, {1, "namespace"}, {2, "namespace"},
                {3, "gvisor"},     {4, "vm"},        {INT64_MAX, "vm"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpstr(isolation_name(isolation_of_rank(rows[i].rank)), ==, rows[i].name);
}

static void test_the_tables_agree(void)
{
    for (IsolationKind kind = ISOLATION_KIND_FIRST; kind < ISOLATION_KIND_END; kind++) {
        const Backend *backend = backend_named(isolation_name(kind));
        g_assert_true(backend && backend->create);
        bool has_machine = backend->find_requirements && backend->prepare &&
                           backend->start_machine && backend->machine_title;
        g_assert_cmpint(has_machine, ==, isolation_has_own_kernel(kind));
        for (IsolationKind other = ISOLATION_KIND_FIRST; other < kind; other++)
            g_assert_cmpint(isolation_rank(other), !=, isolation_rank(kind));
    }
    g_assert_null(backend_named("docker"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/backend/ranks-are-stable", test_ranks_are_stable);
    g_test_add_func("/backend/stored-rank", test_a_stored_rank_never_means_no_sandbox);
    g_test_add_func("/backend/tables-agree", test_the_tables_agree);
    return g_test_run();
}
