#include "door/git_route.h"

static bool ends_with(Span path, const char *suffix)
{
    return path.len >= strlen(suffix) &&
           span_is(span_skip(path, path.len - strlen(suffix)), suffix);
}

/* `rest` is what follows the repository's path. */
static DoorOperation git_operation(const DoorTarget *target, Span rest)
{
    if (span_is(target->method, "GET") && span_is(rest, "/info/refs")) {
        if (span_is(target->query, "service=git-upload-pack"))
            return DOOR_FETCH;
        return span_is(target->query, "service=git-receive-pack") ? DOOR_REFS : DOOR_REFUSED;
    }
    if (!span_is(target->method, "POST") || target->query.len > 0)
        return DOOR_REFUSED;
    if (span_is(rest, "/git-upload-pack"))
        return DOOR_FETCH;
    return span_is(rest, "/git-receive-pack") ? DOOR_PUSH : DOOR_REFUSED;
}

DoorOperation git_route_find(const DoorTarget *target, const Remote *remote)
{
    g_autofree char *bare = g_strconcat("/", remote->path, NULL);
    g_autofree char *suffixed = g_strconcat(bare, ".git", NULL);
    Span rest = target->path;
    bool caseless = remote->kind != REMOTE_OTHER;
    return host_equal(target->host, &remote->host) &&
                   (door_path_take_prefix(&rest, bare, caseless) ||
                    door_path_take_prefix(&rest, suffixed, caseless))
               ? git_operation(target, rest)
               : DOOR_REFUSED;
}

bool git_route_is_push(const DoorTarget *target)
{
    return ends_with(target->path, "/git-receive-pack") ||
           span_is(target->query, "service=git-receive-pack");
}

bool git_route_is_upload_pack(const DoorTarget *target)
{
    return span_is(target->method, "POST") && ends_with(target->path, "/git-upload-pack");
}
