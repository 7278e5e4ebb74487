#include "door/github/route.h"

#include "http/target.h"
#include "policy/egress/route.h"

#define SERVER_REST "/api/v3"
#define SERVER_GRAPHQL "/api/graphql"

extern const char data_github_reads[];

typedef struct {
    const Access *access;
    const Host *host;
    uint16_t port;
    Span method;
    Span path;
    Span query;
} Asked;

static bool is_read(const Asked *asked)
{
    return span_is(asked->method, "GET") || span_is(asked->method, "HEAD");
}

static bool ends_with(Span path, const char *suffix)
{
    return path.len >= strlen(suffix) &&
           span_is(span_skip(path, path.len - strlen(suffix)), suffix);
}

/* Takes `prefix` off a path, if whole segments match. */
static bool take_prefix(Span *path, const char *prefix, bool caseless)
{
    Span start = {path->data, MIN(path->len, strlen(prefix))};
    Span rest = span_skip(*path, start.len);
    if (!(caseless ? span_is_caseless : span_is)(start, prefix) ||
        (rest.len > 0 && rest.data[0] != '/'))
        return false;
    *path = rest;
    return true;
}

/* gitprotocol-http(5). `rest` follows the repository's path. */
static DoorOperation git_operation(const Asked *asked, Span rest)
{
    if (span_is(asked->method, "GET") && span_is(rest, "/info/refs")) {
        if (span_is(asked->query, "service=git-upload-pack"))
            return DOOR_FETCH;
        return span_is(asked->query, "service=git-receive-pack") ? DOOR_REFS : DOOR_REFUSED;
    }
    if (!span_is(asked->method, "POST") || asked->query.len > 0)
        return DOOR_REFUSED;
    if (span_is(rest, "/git-upload-pack"))
        return DOOR_FETCH;
    return span_is(rest, "/git-receive-pack") ? DOOR_PUSH : DOOR_REFUSED;
}

static DoorOperation find_git(const Asked *asked, const Remote *remote)
{
    g_autofree char *bare = g_strconcat("/", remote->path, NULL);
    g_autofree char *suffixed = g_strconcat(bare, ".git", NULL);
    Span rest = asked->path;
    bool caseless = remote->kind != REMOTE_OTHER;
    return host_equal(asked->host, &remote->host) &&
                   (take_prefix(&rest, bare, caseless) || take_prefix(&rest, suffixed, caseless))
               ? git_operation(asked, rest)
               : DOOR_REFUSED;
}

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

/* *is_own is set if the path lies in the repository, whether or not it is allowed. */
static DoorOperation find_api(const Asked *asked, const Remote *remote, bool *is_own)
{
    if (remote->kind == REMOTE_OTHER || !host_equal(asked->host, &remote->api_host))
        return DOOR_REFUSED;
    if (span_is(asked->method, "POST") && span_is(asked->path, remote->graphql_path) &&
        asked->query.len == 0)
        return DOOR_GRAPHQL;
    g_autofree char *prefix = g_strdup_printf("%s/repos/%s", remote->rest_prefix, remote->path);
    Span rest = asked->path;
    /* gh asks for a server's version. */
    if (remote->kind == REMOTE_GHES && is_read(asked) && span_is(rest, SERVER_REST "/meta"))
        return DOOR_REST;
    /* And for the token's scopes. */
    if (is_read(asked) && take_prefix(&rest, remote->rest_prefix, false) && span_is(rest, "/"))
        return DOOR_REST;
    rest = asked->path;
    if (!take_prefix(&rest, prefix, true))
        return DOOR_REFUSED;
    *is_own = true;
    return is_read(asked) && is_listed_read(rest) ? DOOR_REST : DOOR_REFUSED;
}

static bool check_identity(const Access *access, DoorOperation operation, GError **error)
{
    if ((operation == DOOR_REFS || operation == DOOR_PUSH) && access->identity != IDENTITY_WRITE)
        return door_refuse(error, "read_only", "this run may only fetch; start it with --push");
    if ((operation == DOOR_REST || operation == DOOR_GRAPHQL) && !access->api)
        return door_refuse(error, "no_api",
                           "this run may not use the API; start it with --forge read or --push");
    return true;
}

static bool is_push(const Asked *asked)
{
    return ends_with(asked->path, "/git-receive-pack") ||
           span_is(asked->query, "service=git-receive-pack");
}

static DoorOperation judge_rest(const Asked *asked, bool is_own, GError **error)
{
    if (is_own && is_read(asked))
        door_set_refusal(error, "unlisted_read", "a run may not read this part of the repository");
    else if (is_own)
        door_set_refusal(error, "unlisted_write",
                         "a run writes only by git push, gh pr create, gh pr comment and gh issue");
    else
        door_set_refusal(error, "other_repository", "this is not in one of the run's repositories");
    bool fetches = span_is(asked->method, "POST") && ends_with(asked->path, "/git-upload-pack") &&
                   !g_str_has_prefix(asked->host->text, "api.") &&
                   !g_str_has_prefix(asked->host->text, "uploads.") &&
                   !span_starts_with(asked->path, "/api/") &&
                   !target_path_is_ambiguous(asked->path);
    return (is_read(asked) || fetches) && !is_push(asked) ? DOOR_PUBLIC : DOOR_REFUSED;
}

DoorRoute door_route(const Access *access, const Host *host, uint16_t port, Span method,
                     Span target, GError **error)
{
    Asked asked = {access, host, port, method, target_path(target), target_query(target)};
    bool is_forge = access_is_forge_host(access->github_host, host), is_own = false;
    bool is_api = g_str_has_prefix(host->text, "api.") || span_starts_with(asked.path, "/api/");
    DoorRoute route = {.is_api = is_forge && is_api,
                       .is_graphql = is_forge && (span_is(asked.path, "/graphql") ||
                                                  span_is(asked.path, SERVER_GRAPHQL))};
    bool is_origin = false;
    for (guint i = 0; i < access->remotes->len && !route.operation; i++) {
        const Remote *remote = route.remote = access->remotes->pdata[i];
        is_origin |= host_equal(host, &remote->host);
        if (port == remote->port && (is_forge || is_origin))
            route.operation = find_git(&asked, remote) ?: find_api(&asked, remote, &is_own);
    }
    if (route.operation && check_identity(access, route.operation, error))
        return route;
    if (route.operation)
        route.operation = route.operation == DOOR_REST ? DOOR_PUBLIC : DOOR_REFUSED;
    else if (is_forge || (is_origin && is_push(&asked)))
        route.operation = judge_rest(&asked, is_own, error);
    else
        route.operation = DOOR_ELSEWHERE;
    route.remote = NULL;
    return route;
}
