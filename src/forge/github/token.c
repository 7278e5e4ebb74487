#include "forge/github/token.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/git.h"
#include "base/scrub.h"
#include "base/spawn.h"
#include "forge/client.h"
#include "forge/github/app_key.h"

enum {
    TOKEN_BYTES_MAX = 4096,
    PERMISSIONS_MAX = 6,
};

typedef struct {
    const char *name;
    const char *level;
    bool optional; /* left out if the installation lacks it */
} Permission;

static const struct {
    const char *name;
    Permission permissions[PERMISSIONS_MAX];
} purposes[PURPOSE_COUNT] = {
    [PURPOSE_READ] = {"read",
                      {{"contents", "read"},
                       {"pull_requests", "read", true},
                       {"issues", "read", true},
                       {"checks", "read", true},
                       {"statuses", "read", true}}},
    [PURPOSE_PUSH] = {"push", {{"contents", "write"}}},
    [PURPOSE_PULLS] = {"pulls", {{"contents", "read"}, {"pull_requests", "write"}}},
    [PURPOSE_ISSUES] = {"issues", {{"issues", "write"}}},
};

Purpose token_purpose(const char *name)
{
    for (Purpose purpose = 0; purpose < PURPOSE_COUNT; purpose++)
        if (g_strcmp0(name, purposes[purpose].name) == 0)
            return purpose;
    return PURPOSE_READ;
}

static bool adopt(Token *token, const char *value, GError **error)
{
    size_t len = value ? strlen(value) : 0;
    bool fits = len >= SCRUB_SECRET_BYTES_MIN && len <= TOKEN_BYTES_MAX;
    for (size_t i = 0; i < len; i++)
        fits &= g_ascii_isgraph(value[i]) != 0;
    if (!fits)
        return fail(error, "the GitHub token must be one word of %d to %d characters",
                    SCRUB_SECRET_BYTES_MIN, TOKEN_BYTES_MAX);
    token->api.bearer = token->value = g_strdup(value);
    g_ptr_array_add(token->api.net->tokens, g_strdup(value));
    return true;
}

static void leave_out(const Token *token, const Remote *remote, const char *why)
{
    json_object_set_new(json_object_get(token->grant, "left_out"), remote->git_url, json_text(why));
}

static void cover(const Token *token, const Remote *remote)
{
    json_array_append_new(json_object_get(token->grant, "covered"), json_string(remote->git_url));
}

static char *ask_gh(const Remote *remote)
{
    AUTO_CLOSE int out_fd = fd_from_bytes(span_of(""), NULL);
    Spawn spawn = {.argv = GIT_ARGS("gh", "auth", "token", "--hostname", remote->authority),
                   .env = (const char *const *)environ,
                   .cwd = "/",
                   .fds = (int[]){-1, out_fd, -1},
                   .fd_count = 3};
    pid_t pid = spawn_start(&spawn, NULL);
    if (pid < 0 || spawn_wait(pid) != 0 || lseek(out_fd, 0, SEEK_SET) < 0)
        return NULL;
    GString *output = fd_read_all(out_fd, TOKEN_BYTES_MAX, NULL);
    return output ? g_string_free(output, FALSE) : NULL;
}

/* Reads the same variables as gh, so a token for github.com never goes to a company's server, nor
 * the reverse. */
static bool find_personal(Token *token, const GPtrArray *remotes, GError **error)
{
    const Remote *first = token->api.remote;
    const char *const *names = first->kind == REMOTE_GHES
                                   ? GIT_ARGS("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
                                   : GIT_ARGS("GH_TOKEN", "GITHUB_TOKEN");
    g_autofree char *value = NULL;
    for (const char *const *name = names; *name && !value; name++)
        value = *(g_getenv(*name) ?: "") ? g_strdup(g_getenv(*name)) : NULL;
    if (!value && !(value = ask_gh(first))) {
        error_set_as(ERROR_NO_CREDENTIAL, error,
                     "there is no credential for %s; set $%s, run `gh auth login`, or set up a "
                     "GitHub App",
                     first->authority, names[0]);
        return false;
    }
    json_object_set_new(token->grant, "kind", json_string("personal"));
    for (guint i = 0; i < remotes->len; i++)
        if (remote_same_host(first, remotes->pdata[i]))
            cover(token, remotes->pdata[i]);
    return adopt(token, g_strstrip(value), error);
}

static bool is_granted(const json_t *granted, const Permission *wanted)
{
    const char *level = json_get_string(granted, wanted->name);
    return level && (g_str_equal(wanted->level, "read") || !g_str_equal(level, "read"));
}

/* What any purpose would want, and the installation lacks. */
static json_t *list_unavailable(const json_t *granted)
{
    json_t *list = json_array();
    for (Purpose purpose = 0; purpose < PURPOSE_COUNT; purpose++) {
        for (const Permission *each = purposes[purpose].permissions; each->name; each++) {
            g_autofree char *text = g_strconcat(each->name, ": ", each->level, NULL);
            if (!is_granted(granted, each) && !json_has_string(list, text))
                json_array_append_new(list, json_string(text));
        }
    }
    return list;
}

/* An empty set would ask for everything; each purpose has a permission that is not optional. */
static json_t *choose_permissions(const json_t *granted, Purpose purpose, GError **error)
{
    g_autoptr(json_t) chosen = json_object();
    for (const Permission *each = purposes[purpose].permissions; each->name; each++) {
        if (is_granted(granted, each)) {
            json_object_set_new(chosen, each->name, json_string(each->level));
        } else if (!each->optional) {
            error_set_as(ERROR_DENIED, error,
                         "the GitHub App is not granted `%s: %s`; see `postern credential status`",
                         each->name, each->level);
            return NULL;
        }
    }
    return g_steal_pointer(&chosen);
}

/* Fills in the grant's installation and what it covers. Returns the repositories' names. */
static json_t *find_installation(Token *token, const char *jwt, const GPtrArray *remotes,
                                 Purpose purpose, GError **error)
{
    g_autoptr(json_t) names = json_array();
    const Remote *first = token->api.remote;
    for (guint i = 0; i < remotes->len; i++) {
        Api api = {token->api.net, remotes->pdata[i], jwt};
        if (!remote_same_host(first, api.remote))
            continue;
        g_autofree char *path = api_path(&api, "/installation");
        g_auto(ApiDetails) details = {0};
        g_autoptr(GError) cause = NULL;
        g_autoptr(json_t) found = api_call(&api, "GET", path, NULL, &details, &cause);
        json_t *id = json_object_get(found, "id");
        if (!found && details.status != 404) {
            g_propagate_prefixed_error(
                error, g_steal_pointer(&cause),
                "cannot find the GitHub App's installation for %s: ", api.remote->path);
            return NULL;
        }
        if (json_is_integer(id) && json_array_size(names) == 0) {
            token->api.remote = api.remote;
            json_object_set(token->grant, "installation", id);
            json_object_set(token->grant, "granted", json_object_get(found, "permissions"));
        }
        if (json_equal(id, json_object_get(token->grant, "installation"))) {
            cover(token, api.remote);
            json_array_append_new(names, json_string(api.remote->name));
        } else {
            leave_out(token, api.remote,
                      found ? "it is on another installation" : "the App is not installed there");
        }
    }
    if (json_array_size(names) > 0)
        return g_steal_pointer(&names);
    /* Whoever set up an App does not expect a write in their own name. */
    g_set_error(error, POSTERN_ERROR, purpose == PURPOSE_READ ? ERROR_NO_CREDENTIAL : ERROR_DENIED,
                "the GitHub App is not installed on %s", first->path);
    return NULL;
}

/* Every token has metadata: read, whether or not the reply says so. */
static bool check_permissions(const json_t *asked, json_t *given, GError **error)
{
    g_autoptr(json_t) compared = json_copy(given);
    if (g_strcmp0(json_get_string(compared, "metadata"), "read") == 0)
        json_object_del(compared, "metadata");
    if (json_equal(asked, compared))
        return true;
    g_autofree char *shown = given ? json_print(given, false) : g_strdup("not stated");
    return fail(error, "its permissions are %.300s", shown);
}

static bool check_repositories(const Token *token, const json_t *names, json_t *reply,
                               GError **error)
{
    if (g_strcmp0(json_get_string(reply, "repository_selection"), "all") == 0)
        return fail(error, "it is for all repositories");
    g_autoptr(json_t) given =
        json_incref(json_object_get(reply, "repositories"))
            ?: api_list(&token->api, "/installation/repositories", "repositories", error);
    if (!given)
        return false;
    size_t matched = 0;
    for (size_t i = 0; i < json_array_size(given); i++)
        for (size_t k = 0; k < json_array_size(names); k++)
            matched += span_is_caseless(span_of(json_string_value(json_array_get(names, k))),
                                        json_get_text(json_array_get(given, i), "name"));
    return (matched == json_array_size(names) && matched == json_array_size(given)) ||
           fail(error, "it is for other repositories");
}

static bool mint(Token *token, const GPtrArray *remotes, Purpose purpose, GError **error)
{
    const NetSettings *net = token->api.net;
    g_autofree char *jwt = app_key_sign(net->app_id, net->key_file, error);
    if (!jwt)
        return false;
    g_ptr_array_add(net->tokens, g_strdup(jwt));
    g_autoptr(json_t) names = find_installation(token, jwt, remotes, purpose, error);
    const json_t *granted = json_object_get(token->grant, "granted");
    g_autoptr(json_t) asked = names ? choose_permissions(granted, purpose, error) : NULL;
    if (!asked)
        return false;
    g_autofree char *path = g_strdup_printf("/app/installations/%lld/access_tokens",
                                            json_get_integer(token->grant, "installation"));
    g_autoptr(json_t) reply = api_post_repeatable(
        &(Api){net, token->api.remote, jwt}, path,
        json_pack("{s:O, s:O}", "repositories", names, "permissions", asked), NULL, error);
    if (!reply || !adopt(token, json_get_string(reply, "token"), error))
        return false;
    token->minted = true;
    api_note_new_token(&token->api);
    g_autoptr(GDateTime) expires =
        g_date_time_new_from_iso8601(json_get_text(reply, "expires_at"), NULL);
    if ((!expires && !fail(error, "it has no expiry time")) ||
        !check_permissions(asked, json_object_get(reply, "permissions"), error) ||
        !check_repositories(token, names, reply, error))
        return fail_prefix(error, "GitHub's token is not the one that was asked for, so it is "
                                  "revoked: ");
    json_object_update_new(token->grant,
                           json_pack("{s:s, s:I, s:O, s:o}", "kind", "app", "expires",
                                     (json_int_t)g_date_time_to_unix(expires), "permissions", asked,
                                     "unavailable", list_unavailable(granted)));
    return true;
}

static bool ask_worker(Token *token, Purpose purpose, GError **error)
{
    json_t *grant =
        channel_ask(token->api.net->issuer, FORGE_ISSUER_SOCKET,
                    json_pack("{s:s, s:s, s:s}", "type", "token", "repository",
                              token->api.remote->path, "purpose", purposes[purpose].name),
                    NULL, error);
    if (!grant)
        return false;
    json_decref(token->grant);
    token->grant = grant;
    token->minted = adopt(token, json_get_string(grant, "value"), error);
    api_note_new_token(&token->api);
    json_object_del(grant, "value");
    json_object_del(grant, "type");
    return token->minted;
}

Token *token_get(const NetSettings *net, const GPtrArray *remotes, Purpose purpose, GError **error)
{
    g_assert(purpose == PURPOSE_READ || remotes->len == 1);
    g_autoptr(Token) token = g_new(Token, 1);
    *token = (Token){{net}, .grant = json_pack("{s:[], s:{}}", "covered", "left_out")};
    for (guint i = 0; i < remotes->len; i++) {
        const Remote *remote = remotes->pdata[i];
        if (!token->api.remote && remote->kind != REMOTE_OTHER)
            token->api.remote = remote;
        if (!token->api.remote || !remote_same_host(token->api.remote, remote))
            leave_out(token, remote, "it is on another host");
    }
    if (!token->api.remote) {
        error_set_as(ERROR_NO_CREDENTIAL, error,
                     "the repository is not on GitHub, so the run has no credential for it; for "
                     "Enterprise Server, set github.host");
        return NULL;
    }
    if (net->issuer)
        return ask_worker(token, purpose, error) ? g_steal_pointer(&token) : NULL;
    bool has_app = net->app_id && g_str_equal(token->api.remote->authority, net->host);
    return (has_app ? mint(token, remotes, purpose, error) : find_personal(token, remotes, error))
               ? g_steal_pointer(&token)
               : NULL;
}

Token *token_get_one(const NetSettings *net, const Remote *remote, Purpose purpose, GError **error)
{
    g_autoptr(GPtrArray) remotes = g_ptr_array_new();
    g_ptr_array_add(remotes, (Remote *)remote);
    return token_get(net, remotes, purpose, error);
}

bool token_revoke(const Api *api, GError **error)
{
    if (!api->net->issuer)
        return api_revoke(api, error);
    g_autoptr(json_t) done =
        channel_ask(api->net->issuer, FORGE_ISSUER_SOCKET,
                    json_pack("{s:s, s:s}", "type", "return", "token", api->bearer), NULL, error);
    return done != NULL;
}

void token_free(Token *token)
{
    /* If this fails, the token is in nobody's hands, and ends within the hour. */
    if (token->minted)
        token_revoke(&token->api, NULL);
    g_free(token->value);
    json_decref(token->grant);
    g_free(token);
}

/* GET /user does not serve the token of a workflow in Actions. */
char *token_login(const Token *token, GError **error)
{
    const NetSettings *net = token->api.net;
    if (json_get_string(token->grant, "login"))
        return g_strdup(json_get_string(token->grant, "login"));
    g_autofree char *jwt = token->minted ? app_key_sign(net->app_id, net->key_file, error) : NULL;
    if (token->minted && !jwt)
        return NULL;
    g_autoptr(json_t) reply =
        jwt ? api_call(&(Api){net, token->api.remote, jwt}, "GET", "/app", NULL, NULL, error)
            : api_graphql(&token->api, "query{viewer{login}}", NULL, error);
    const char *name = jwt ? json_get_string(reply, "slug")
                           : json_get_string(json_object_get(reply, "viewer"), "login");
    if (reply && !name)
        error_set(error, "GitHub did not say whose token this is");
    return name ? g_strconcat(name, jwt ? "[bot]" : "", NULL) : NULL;
}

bool token_describe(Token *token, const GPtrArray *remotes, GError **error)
{
    g_autofree char *login = token_login(token, error);
    if (!login)
        return false;
    json_object_set_new(token->grant, "login", json_text(login));
    if (token->minted)
        return true;
    json_t *roles = json_object();
    json_object_set_new(token->grant, "roles", roles);
    for (guint i = 0; i < remotes->len; i++) {
        Api api = {token->api.net, remotes->pdata[i], token->value};
        if (!remote_same_host(token->api.remote, api.remote))
            continue;
        g_autofree char *path = api_path(&api, "%s", "");
        g_auto(ApiDetails) details = {0};
        g_autoptr(json_t) reply = api_call(&api, "GET", path, NULL, &details, NULL);
        bool pushes = json_is_true(json_object_get(json_object_get(reply, "permissions"), "push"));
        json_object_set_new(roles, api.remote->git_url,
                            json_string(!reply   ? "none"
                                        : pushes ? "write"
                                                 : "read"));
        if (details.scopes)
            json_object_set_new(token->grant, "scopes", json_text(details.scopes));
    }
    return true;
}
