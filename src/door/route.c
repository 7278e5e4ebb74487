#include "door/route.h"

#include "door/git_route.h"
#include "door/github/api_route.h"
#include "http/target.h"

static bool check_identity(const Access *access, DoorOperation operation, GError **error)
{
    if ((operation == DOOR_REFS || operation == DOOR_PUSH) && access->identity != IDENTITY_WRITE)
        return door_refuse(error, "read_only", "this run may only fetch; start it with --push");
    if ((operation == DOOR_REST || operation == DOOR_GRAPHQL) && !access->api)
        return door_refuse(error, "no_api",
                           "this run may not use the API; start it with --forge read or --push");
    return true;
}

/* For a request to a forge that matches no route. `is_own` is as api_route_find() set it. */
static DoorOperation judge_unrouted(const DoorTarget *request, bool is_own, GError **error)
{
    if (is_own && door_target_is_read(request))
        door_set_refusal(error, "unlisted_read", "a run may not read this part of the repository");
    else if (is_own)
        door_set_refusal(error, "unlisted_write",
                         "a run writes only by git push, gh pr create, gh pr comment and gh issue");
    else
        door_set_refusal(error, "other_repository",
                         "the request is not for one of the run's repositories");
    bool fetches = git_route_is_upload_pack(request) && !api_route_may_write(request);
    return (door_target_is_read(request) || fetches) && !git_route_is_push(request) ? DOOR_PUBLIC
                                                                                    : DOOR_REFUSED;
}

DoorRoute door_route(const Access *access, const Host *host, uint16_t port, Span method,
                     Span target, GError **error)
{
    DoorTarget request = {host, method, target_path(target), target_query(target)};
    bool is_forge = access_is_forge_host(access->github_host, host), is_own = false;
    DoorRoute route = {.is_api = is_forge && api_route_is_api(&request),
                       .is_graphql = is_forge && api_route_is_graphql(&request)};
    bool is_origin = false;
    for (guint i = 0; i < access->remotes->len && !route.operation; i++) {
        const Remote *remote = route.remote = access->remotes->pdata[i];
        is_origin |= host_equal(host, &remote->host);
        if (port == remote->port && (is_forge || is_origin))
            route.operation =
                git_route_find(&request, remote) ?: api_route_find(&request, remote, &is_own);
    }
    if (route.operation && check_identity(access, route.operation, error))
        return route;
    if (route.operation)
        route.operation = route.operation == DOOR_REST ? DOOR_PUBLIC : DOOR_REFUSED;
    else if (is_forge || (is_origin && git_route_is_push(&request)))
        route.operation = judge_unrouted(&request, is_own, error);
    else
        route.operation = DOOR_ELSEWHERE;
    route.remote = NULL;
    return route;
}
