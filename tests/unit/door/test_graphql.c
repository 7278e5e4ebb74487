#include "../base/rows.h"
#include "access.h"
#include "door/github/query.h"
#include "door/github/search.h"

typedef struct {
    const char *name;
    const char *text;
    const char *printed; /* NULL if it is refused */
} Syntax;

static const Syntax syntax_rows[] = {
    {"short", "{a}", "query {a}"},
    {"ignored", "\xef\xbb\xbf query Q , { a # }\r b }", "query Q{a b}"},
    {"alias", "{x : a(k: [1, -2.5e3 {n: null}]) @d(if: $v) {b}}",
     "query {x:a(k:[1 -2.5e3 {n:null}]) @d(if:$v){b}}"},
    {"variables", "query($a: [ID!]! = [\"x\"] @d){a}", "query ($a:[ID!]!=[\"x\"] @d){a}"},
    {"fragments", "fragment F on T{a} {...F ...on T{b} ...{c}}",
     "query {...F ...on T{b} ...{c}} fragment F on T{a}"},
    {"escapes", "{a(s: \"\\u0041\\\"\t#\")}", "query {a(s:\"A\\\"\\t#\")}"},
    {"empty-string", "{a(s: \"\" t: \"\")}", "query {a(s:\"\" t:\"\")}"},
    {"block", "{a(s: \"\"\"\r\n  x\n    \\\"\"\" \\n\n\"\"\")}",
     "query {a(s:\"x\\n  \\\"\\\"\\\" \\\\n\")}"},
    {"nothing", " # none"},
    {"unclosed", "{a{b}"},
    {"empty-selection", "{a{}}"},
    {"open-string", "{a(s: \"x)}"},
    {"line-in-string", "{a(s: \"x\ny\")}"},
    {"nul-escape", "{a(s: \"\\u0000\")}"},
    {"half-surrogate", "{a(s: \"\\ud800\")}"},
    {"name-after-number", "{a(s: 1x)}"},
    {"argument-twice", "{a(s: 1 s: 2)}"},
    {"member-twice", "{a(s: {k: 1 k: 2})}"},
    {"fragment-twice", "{...F} fragment F on T{a} fragment F on T{b}"},
    {"schema", "type T {a: Int}"},
    {"not-utf-8", "{a} #\xff"},
};

static void check_syntax(const void *data)
{
    const Syntax *row = data;
    g_autoptr(GqlNode) document = graphql_parse(span_of(row->text), NULL);
    g_autofree char *printed = document ? graphql_print(document) : NULL;
    g_assert_cmpstr(printed, ==, row->printed);
}

static GError *judge(const char *text)
{
    g_autoptr(Access) access = sample_access();
    g_autoptr(json_t) request = json_pack("{s:s}", "query", text);
    g_autofree char *body = json_print(request, false);
    GError *error = NULL;
    g_autoptr(Query) query = query_judge(access, access->remotes, span_of(body), &error);
    return error;
}

static void check_limits(void)
{
    g_autofree char *open = g_strnfill(100000, '[');
    g_autofree char *deep = g_strconcat("{a(k:", open, NULL);
    g_autoptr(GError) too_deep = judge(deep);
    assert_says(too_deep, "nested too deeply");

    g_autoptr(GError) cycle = judge("{...A} fragment A on Query{...A}");
    assert_says(cycle, "nested too deeply");

    g_autoptr(GString) bomb = g_string_new("{...F0} fragment F60 on Query{__typename}");
    for (int i = 0; i < 60; i++)
        g_string_append_printf(bomb, " fragment F%d on Query{...F%d ...F%d}", i, i + 1, i + 1);
    g_autoptr(GError) too_often = judge(bomb->str);
    assert_says(too_often, "too often");
}

static void check_skipped(void)
{
    g_autoptr(Access) access = sample_access();
    const char *body =
        "{\"query\": \"{repository(owner:\\\"acme\\\",name:\\\"app\\\"){issue(number:1){"
        "parent @skip(if:false){body}}}}\", \"variables\": {\"unused\": 1}}";
    g_autoptr(Query) query = query_judge(access, access->remotes, span_of(body), NULL);
    g_autoptr(GString) sent = query_print(query);
    g_assert_nonnull(strstr(sent->str, "{parent @skip(if:true){body}}}}\",\"variables\":{}}"));
}

typedef struct {
    const char *name;
    const char *query;
    bool confined;
} Search;

static const Search search_rows[] = {
    {"plain", "crash repo:Acme/App type:issue", true},
    {"grouped-or", "( a OR b ) repo:acme/app", true},
    {"quoted-or", "\"this or that\" repo:acme/app", true},
    {"word-with-or", "color sort:updated repo:acme/app", true},
    {"none", "crash"},
    {"other", "repo:acme/apple"},
    {"two", "repo:acme/app REPO:acme/other"},
    {"org", "repo:acme/app org:acme"},
    {"or", "repo:acme/app OR crash"},
    {"or-beside-group", "repo:acme/app (a)OR(b)"},
    {"negated", "-repo:acme/app"},
    {"not", "NOT  repo:acme/app"},
    {"value", "label: repo:acme/app"},
    {"quoted", "\"a repo:acme/app b\""},
    {"in-group", "( x repo:acme/app )"},
    {"escapes-group", "a ) OR ( b repo:acme/app"},
    {"open-quote", "repo:acme/app \""},
    {"backslash", "\"\\\" repo:acme/app \"\\\""},
};

static void check_search(const void *data)
{
    const Search *row = data;
    g_autoptr(Access) access = sample_access();
    g_assert_cmpint(search_find_scope(row->query, access->remotes) != NULL, ==, row->confined);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/syntax", syntax_rows, check_syntax);
    ADD_ROWS("/search", search_rows, check_search);
    g_test_add_func("/limits", check_limits);
    g_test_add_func("/skipped", check_skipped);
    return g_test_run();
}
