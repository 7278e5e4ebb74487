#include "door/github/api_route.h"

#include "base/json.h"
#include "http/target.h"
#include "policy/egress/route.h"

/* Where GitHub Enterprise Server has its APIs. */
#define SERVER_REST "/api/v3"
#define SERVER_GRAPHQL "/api/graphql"

extern const char data_github_reads[];

static bool is_listed_read(Span rest)
{
    /* OWNER:BRANCH would compare with a fork. */
    g_autofree char *plain = g_uri_unescape_segment(rest.data, rest.data + rest.len, NULL);
    if (!plain || (g_str_has_prefix(plain, "/compare/") && strchr(plain, ':')))
        return false;
    g_autoptr(json_t) table = json_parse(span_of(data_github_reads), NULL);
    g_auto(GStrv) paths = json_to_strv(json_object_get(table, "rest"));
    /* A branch's name may have slashes. What else lies below a branch is its protection. */
    bool listed =
        rest.len == 0 ||
        (g_str_has_prefix(plain, "/branches/") && !strstr(plain, "/protection") &&
         !strstr(plain, "/.") && !strchr(plain, '%') && !target_path_is_ambiguous(span_of(plain)));
    for (char **path = paths; *path && !listed; path++) {
        g_autofree char *route = g_strconcat("GET ", *path, NULL);
        listed = route_matches(route, span_of("GET"), rest);
    }
    return listed;
}

DoorOperation api_route_find(const DoorTarget *target, const Remote *remote, bool *is_own)
{
    if (remote->kind == REMOTE_OTHER || !host_equal(target->host, &remote->api_host))
        return DOOR_REFUSED;
    if (span_is(target->method, "POST") && span_is(target->path, remote->graphql_path) &&
        target->query.len == 0)
        return DOOR_GRAPHQL;
    g_autofree char *prefix = g_strdup_printf("%s/repos/%s", remote->rest_prefix, remote->path);
    Span rest = target->path;
    /* gh asks for a server's version. */
    if (remote->kind == REMOTE_GHES && door_target_is_read(target) &&
        span_is(rest, SERVER_REST "/meta"))
        return DOOR_REST;
    /* gh asks for the API's root, to learn the token's scopes. */
    if (door_target_is_read(target) && door_path_take_prefix(&rest, remote->rest_prefix, false) &&
        span_is(rest, "/"))
        return DOOR_REST;
    rest = target->path;
    if (!door_path_take_prefix(&rest, prefix, true))
        return DOOR_REFUSED;
    *is_own = true;
    return door_target_is_read(target) && is_listed_read(rest) ? DOOR_REST : DOOR_REFUSED;
}

bool api_route_is_api(const DoorTarget *target)
{
    return g_str_has_prefix(target->host->text, "api.") || span_starts_with(target->path, "/api/");
}

bool api_route_is_graphql(const DoorTarget *target)
{
    return span_is(target->path, "/graphql") || span_is(target->path, SERVER_GRAPHQL);
}

bool api_route_may_write(const DoorTarget *target)
{
    return api_route_is_api(target) || g_str_has_prefix(target->host->text, "uploads.") ||
           target_path_is_ambiguous(target->path);
}
