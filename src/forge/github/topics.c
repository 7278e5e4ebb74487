#include "forge/github/topics.h"

#include "forge/github/token.h"

/* "maintain" is given as "write" here, and "triage" as "read". A bot is no user, and gives 404. */
static bool add_if_writer(const Api *api, const char *login, json_t *writers, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(login, NULL, FALSE);
    g_autofree char *path = api_path(api, "/collaborators/%s/permission", escaped);
    g_auto(ApiDetails) details = {0};
    g_autoptr(json_t) reply = api_call(api, "GET", path, NULL, &details, error);
    if (json_member_is(reply, "permission", "admin") ||
        json_member_is(reply, "permission", "write"))
        json_array_append_new(writers, json_string(login));
    if (details.status == 404)
        g_clear_error(error);
    return reply || details.status == 404;
}

/* The head's repository is null once a fork has been deleted. */
static json_t *describe_pull(const Api *api, const json_t *pull)
{
    const json_t *head = json_object_get(pull, "head");
    const char *from = json_get_string(json_object_get(head, "repo"), "full_name");
    return json_pack("{s:s?, s:s?, s:s?, s:b}", "head", json_get_string(head, "sha"), "branch",
                     json_get_string(head, "ref"), "base",
                     json_get_string(json_object_get(pull, "base"), "ref"), "is_fork",
                     !span_is_caseless(span_of(from ?: ""), api->remote->path));
}

json_t *topics_read(const NetSettings *net, const json_t *request, GError **error)
{
    g_autoptr(Remote) remote = net_settings_remote(net, request, error);
    g_autoptr(Token) token = remote ? token_get_one(net, remote, PURPOSE_READ, error) : NULL;
    if (!token)
        return NULL;
    bool as_pull = json_is_true(json_object_get(request, "pull"));
    g_autofree char *path = api_path(&token->api, "/%s/%lld", as_pull ? "pulls" : "issues",
                                     json_get_integer(request, "number"));
    g_auto(ApiDetails) details = {0};
    g_autoptr(json_t) found = api_call(&token->api, "GET", path, NULL, &details, error);
    if (!found) {
        if (error && (details.status == 404 || details.status == 410))
            (*error)->code = ERROR_NOT_FOUND;
        return NULL;
    }
    const json_t *user = json_object_get(found, "user");
    const char *author = json_get_string(user, "login");
    g_autoptr(json_t) topic = json_pack(
        "{s:s?, s:s?, s:s?, s:{s:I, s:s?}, s:b, s:[]}", "state", json_get_string(found, "state"),
        "title", json_get_string(found, "title"), "body", json_get_string(found, "body"), "author",
        "id", json_get_integer(user, "id"), "login", author, "is_pull",
        as_pull || json_is_object(json_object_get(found, "pull_request")), "writers");
    if (as_pull)
        json_object_update_new(topic, describe_pull(&token->api, found));
    g_autoptr(json_t) wanted = json_array();
    json_array_extend(wanted, json_object_get(request, "logins"));
    if (!as_pull && author && !json_has_string(wanted, author))
        json_array_append_new(wanted, json_string(author));
    g_auto(GStrv) logins = json_to_strv(wanted);
    for (char **login = logins; *login; login++)
        if (!add_if_writer(&token->api, *login, json_object_get(topic, "writers"), error))
            return NULL;
    return g_steal_pointer(&topic);
}
