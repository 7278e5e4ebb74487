#include "../unit/door/access.h"
#include "door/github/query.h"
#include "fuzz.h"

static Query *judge(const Access *access, const char *text)
{
    g_autoptr(json_t) request = json_pack("{s:s}", "query", text);
    g_autofree char *body = json_print(request, false);
    return query_judge(access, access->remotes, span_of(body), NULL);
}

/* What is printed reads back as itself, and is judged as the original was. */
void fuzz_one(Span input)
{
    g_autoptr(GqlNode) document = graphql_parse(input, NULL);
    if (!document)
        return;
    g_autofree char *original = span_dup(input), *once = graphql_print(document);
    g_autoptr(GqlNode) again = graphql_parse(span_of(once), NULL);
    g_assert_nonnull(again);
    g_autofree char *twice = graphql_print(again);
    g_assert_cmpstr(once, ==, twice);
    g_autoptr(Access) access = sample_access();
    g_autoptr(Query) first = judge(access, original), second = judge(access, once);
    g_assert_cmpint(first != NULL, ==, second != NULL);
}
