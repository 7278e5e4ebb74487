#include "door/github/query.h"

#include "door/github/search.h"

extern const char data_github_reads[];

enum {
    VISITS_MAX = 100000,
    SPREADS_DEPTH_MAX = 2 * GRAPHQL_DEPTH_MAX,
};

typedef struct {
    Query *query;
    const GPtrArray *remotes;
    const json_t *views;
    unsigned visits;
    unsigned depth;
} Walk;

/* `item` is the view that "*" stands for: that of a connection's members. */
typedef struct {
    const char *name;
    const char *item;
} View;

static const GqlNode *operation_of(const Query *query)
{
    return query->document->children->pdata[0];
}

/* A variable's value is shared, since a short query can use a long one thousands of times. */
static json_t *resolve(const json_t *values, const GqlNode *value)
{
    if (!value)
        return json_null();
    if (value->kind == GQL_VARIABLE)
        return json_incref(json_object_get(values, value->name)) ?: json_null();
    if (value->kind == GQL_STRING)
        return json_string(value->text);
    if (value->kind == GQL_WORD)
        return json_loads(value->text, JSON_DECODE_ANY, NULL) ?: json_string(value->text);
    json_t *result = value->kind == GQL_LIST ? json_array() : json_object();
    for (guint i = 0; i < value->children->len; i++)
        json_array_append_new(result, resolve(values, value->children->pdata[i]));
    for (guint i = 0; i < value->arguments->len; i++) {
        const GqlNode *member = value->arguments->pdata[i];
        json_object_set_new(result, member->name, resolve(values, member->value));
    }
    return result;
}

static json_t *argument(const Query *query, const GqlNode *field, const char *name)
{
    const GqlNode *given = graphql_find(field->arguments, name);
    return resolve(query->values, given ? given->value : NULL);
}

static bool refuse_outside(GError **error)
{
    return door_refuse(error, "other_repository",
                       "the query names something outside the run's repositories");
}

static bool guard_repository(const Walk *walk, const GqlNode *field, GError **error)
{
    g_autoptr(json_t) owner = argument(walk->query, field, "owner");
    g_autoptr(json_t) name = argument(walk->query, field, "name");
    for (guint i = 0; i < walk->remotes->len; i++)
        if (remote_is_named(walk->remotes->pdata[i], span_of(json_string_value(owner) ?: ""),
                            span_of(json_string_value(name) ?: "")))
            return true;
    return refuse_outside(error);
}

static bool guard_search(const Walk *walk, const GqlNode *field, GError **error)
{
    g_autoptr(json_t) type = argument(walk->query, field, "type");
    g_autoptr(json_t) text = argument(walk->query, field, "query");
    return (g_strv_contains((const char *const[]){"ISSUE", "ISSUE_ADVANCED", NULL},
                            json_string_value(type) ?: "") &&
            search_find_scope(json_string_value(text) ?: "", walk->remotes)) ||
           door_refuse(
               error, "other_repository",
               "a search must be for issues or pull requests, have one repo: term that names one "
               "of the run's repositories, and have no org:, user: or OR outside parentheses");
}

static bool guard_node(const Walk *walk, const GqlNode *field, GError **error)
{
    g_autoptr(json_t) id = argument(walk->query, field, "id");
    if (!write_is_node_id(json_string_value(id)) ||
        json_object_size(walk->query->nodes) == WRITE_IDS_MAX)
        return refuse_outside(error);
    json_object_set_new(walk->query->nodes, json_string_value(id),
                        json_string("Issue PullRequest"));
    return true;
}

/* Only the top-level fields of a query choose a repository, so only they are checked for it. */
static bool guard_root(const Walk *walk, const GqlNode *field, GError **error)
{
    if (g_str_equal(field->name, "repository"))
        return guard_repository(walk, field, error);
    if (g_str_equal(field->name, "search"))
        return guard_search(walk, field, error);
    return !g_str_equal(field->name, "node") || guard_node(walk, field, error);
}

static bool walk_selections(Walk *walk, const GqlNode *parent, View view, GError **error);

static bool walk_field(Walk *walk, GqlNode *field, View view, GError **error)
{
    const json_t *row = json_object_get(walk->views, view.name);
    if (field->skipped || json_has_string(json_object_get(row, "skipped"), field->name))
        return field->skipped = true;
    if (field->children->len == 0 && (g_str_equal(field->name, "__typename") ||
                                      json_has_string(json_object_get(row, "leaves"), field->name)))
        return true;
    const char *below = json_get_string(json_object_get(row, "edges"), field->name);
    if (!below)
        return door_refuse(error, "unlisted_field", "a run may not ask for %s on %s", field->name,
                           view.name);
    if (g_str_equal(view.name, "Query") && !guard_root(walk, field, error))
        return false;
    View next = {g_str_equal(below, "*") ? view.item : below, view.item};
    if (below[0] == '+')
        next = (View){"Connection", below + 1};
    return walk_selections(walk, field, next, error);
}

/* A type condition can only take away from what is answered, so it is not looked at. */
static bool walk_selections(Walk *walk, const GqlNode *parent, View view, GError **error)
{
    if (++walk->depth > SPREADS_DEPTH_MAX)
        return door_refuse(error, "malformed", "the query is nested too deeply");
    for (guint i = 0; i < parent->children->len; i++) {
        GqlNode *node = parent->children->pdata[i];
        if (node->kind == GQL_SPREAD)
            node = graphql_find(walk->query->document->arguments, node->name);
        if (!node || ++walk->visits > VISITS_MAX)
            return door_refuse(error, "malformed", "a fragment is missing, or is used too often");
        if (!(node->kind == GQL_FIELD ? walk_field(walk, node, view, error)
                                      : walk_selections(walk, node, view, error)))
            return false;
    }
    walk->depth--;
    return true;
}

static bool is_within(const GqlNode *asked, const GqlNode *offered)
{
    for (guint i = 0; i < asked->children->len; i++) {
        const GqlNode *field = asked->children->pdata[i];
        const GqlNode *match =
            field->kind == GQL_FIELD ? graphql_find(offered->children, field->name) : NULL;
        if (!match || !is_within(field, match))
            return false;
    }
    return true;
}

static bool judge_mutation(Query *query, const Access *access, GError **error)
{
    const GPtrArray *fields = operation_of(query)->children;
    const GqlNode *field = fields->pdata[0];
    if (fields->len > 1 || field->kind != GQL_FIELD || field->directives->len > 0)
        return door_refuse(
            error, "unlisted_mutation",
            "a GraphQL request may have only one mutation, with no fragment or directive");
    g_autoptr(json_t) input = argument(query, field, "input");
    if (!(query->write = write_new(access, field->name, input, error)))
        return false;
    const char *result = json_get_string(query->write->row, "result");
    g_autofree char *text = g_strconcat("{", result, "}", NULL);
    g_autoptr(GqlNode) offered = graphql_parse(span_of(text), NULL);
    return is_within(field, offered->children->pdata[0]) ||
           door_refuse(error, "unlisted_field",
                       "a run may ask the mutation %s for no other result fields than %s",
                       field->name, result);
}

static bool read_request(Query *query, Span body, GError **error)
{
    g_autoptr(json_t) request = json_parse(body, NULL);
    const char *text = json_get_string(request, "query");
    if (!text)
        return door_refuse(error, "malformed", "the body must be a JSON object with a \"query\"");
    g_autoptr(GError) cause = NULL;
    if (!(query->document = graphql_parse(span_of(text), &cause)))
        return door_refuse(error, "malformed", "%s", cause->message);
    if (query->document->children->len > 1)
        return door_refuse(error, "malformed", "a GraphQL request may have only one operation");
    const GPtrArray *declared = operation_of(query)->arguments;
    for (guint i = 0; i < declared->len; i++) {
        const GqlNode *declaration = declared->pdata[i];
        json_t *given = json_object_get(json_object_get(request, "variables"), declaration->name);
        if (given)
            json_object_set(query->variables, declaration->name, given);
        /* A default is constant. */
        json_object_set_new(query->values, declaration->name,
                            json_incref(given) ?: resolve(NULL, declaration->value));
    }
    return true;
}

static bool judge(Query *query, const Access *access, const GPtrArray *remotes, GError **error)
{
    const GqlNode *operation = operation_of(query);
    if (g_str_equal(operation->text, "mutation"))
        return judge_mutation(query, access, error);
    if (!g_str_equal(operation->text, "query"))
        return door_refuse(error, "unlisted_operation", "a run may not use GraphQL subscriptions");
    g_autoptr(json_t) table = json_parse(span_of(data_github_reads), NULL);
    Walk walk = {query, remotes, json_object_get(table, "views")};
    return walk_selections(&walk, operation, (View){"Query"}, error);
}

Query *query_judge(const Access *access, const GPtrArray *remotes, Span body, GError **error)
{
    g_autoptr(Query) query = g_new(Query, 1);
    *query = (Query){.variables = json_object(), .values = json_object(), .nodes = json_object()};
    return read_request(query, body, error) && judge(query, access, remotes, error)
               ? g_steal_pointer(&query)
               : NULL;
}

void query_free(Query *query)
{
    graphql_free(query->document);
    json_decref(query->variables);
    json_decref(query->values);
    json_decref(query->nodes);
    g_clear_pointer(&query->write, write_free);
    g_free(query);
}

GString *query_print(const Query *query)
{
    g_autofree char *text = graphql_print(query->document);
    g_autoptr(json_t) request =
        json_pack("{s:s, s:O}", "query", text, "variables", query->variables);
    g_autofree char *body = json_print(request, false);
    return g_string_new(body);
}

static json_t *shape(const GqlNode *asked, const json_t *value)
{
    if (asked->children->len == 0 || !json_is_object(value))
        return json_is_object(value) || !value ? json_null() : json_deep_copy(value);
    json_t *shaped = json_object();
    for (guint i = 0; i < asked->children->len; i++) {
        const GqlNode *field = asked->children->pdata[i];
        json_object_set_new(shaped, field->text ?: field->name,
                            shape(field, json_object_get(value, field->name)));
    }
    return shaped;
}

json_t *query_shape_result(const Query *query, const json_t *result)
{
    return json_pack("{s:o}", "data", shape(operation_of(query), result));
}
