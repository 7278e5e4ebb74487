#include "policy/forge/remote.h"

#include "base/git.h"
#include "base/text.h"
#include "policy/forge/origin.h"

static bool is_github_name(const char *name)
{
    size_t len = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._");
    return len > 0 && len <= REMOTE_NAME_MAX && !name[len];
}

static char *authority_of(const Host *host, uint16_t port)
{
    return port && port != PORT_HTTPS ? g_strdup_printf("%s:%u", host->text, port)
                                      : g_strdup(host->text);
}

static RemoteKind kind_of(const Remote *remote, const char *github_host)
{
    if (g_str_equal(remote->authority, REMOTE_DEFAULT_HOST))
        return REMOTE_GITHUB;
    Host host;
    uint16_t port;
    if (host_parse_with_port(span_of(github_host), &host, &port) != HOST_NAME ||
        !host_equal(&host, &remote->host) || (port ?: PORT_HTTPS) != remote->port)
        return REMOTE_OTHER;
    return g_str_has_suffix(host.text, ".ghe.com") ? REMOTE_GITHUB : REMOTE_GHES;
}

static bool fill_github(Remote *remote, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(remote->path, "/", 3);
    if (g_strv_length(parts) != 2 || !is_github_name(parts[0]) || !is_github_name(parts[1]) ||
        g_str_equal(parts[1], ".") || g_str_equal(parts[1], ".."))
        return fail(error, "a repository on %s must be named OWNER/NAME, and %.200s is not",
                    remote->authority, remote->path);
    bool is_server = remote->kind == REMOTE_GHES;
    g_autofree char *api_name = g_strconcat(is_server ? "" : "api.", remote->host.text, NULL);
    if (host_parse(span_of(api_name), &remote->api_host) != HOST_NAME)
        return fail(error, "the API's host, %s, is not a valid host name", api_name);
    g_autofree char *api = authority_of(&remote->api_host, remote->port);
    remote->owner = g_strdup(parts[0]);
    remote->name = g_strdup(parts[1]);
    remote->git_url = g_strdup_printf("https://%s/%s.git", remote->authority, remote->path);
    remote->rest_prefix = is_server ? "/api/v3" : "";
    remote->graphql_path = is_server ? "/api/graphql" : "/graphql";
    remote->rest_url = g_strconcat("https://", api, remote->rest_prefix, NULL);
    remote->graphql_url = g_strconcat("https://", api, remote->graphql_path, NULL);
    return true;
}

static char *url_of(const char *text, const char *github_host)
{
    const char *slash = strchr(text, '/');
    if (strchr(text, ':') || !slash || slash == text || strchr(slash + 1, '/'))
        return origin_https_url(text);
    g_autofree char *whole = g_strdup_printf("https://%s/%s", github_host, text);
    return origin_https_url(whole);
}

Remote *remote_parse(const char *text, const char *github_host, GError **error)
{
    github_host = github_host ?: REMOTE_DEFAULT_HOST;
    g_autofree char *url = url_of(text, github_host);
    if (!url) {
        error_set(error, "a repository must be OWNER/NAME, or a URL with a host name and a plain "
                         "path, such as https://github.com/OWNER/NAME");
        return NULL;
    }
    g_autoptr(Remote) remote = g_new0(Remote, 1);
    const char *authority = url + strlen("https://"), *path = strchr(authority, '/') + 1;
    host_parse_with_port((Span){authority, (size_t)(path - 1 - authority)}, &remote->host,
                         &remote->port);
    if (g_strv_contains(GIT_ARGS("www.github.com", "ssh.github.com"), remote->host.text))
        remote->host = (Host){REMOTE_DEFAULT_HOST};
    remote->port = remote->port ?: PORT_HTTPS;
    remote->authority = authority_of(&remote->host, remote->port);
    remote->path = g_strndup(path, strlen(path) - (g_str_has_suffix(path, ".git") ? 4 : 0));
    remote->kind = kind_of(remote, github_host);
    if (remote->kind == REMOTE_OTHER)
        remote->git_url = g_steal_pointer(&url);
    else if (!fill_github(remote, error))
        return NULL;
    return g_steal_pointer(&remote);
}

Remote *remote_copy(const Remote *remote)
{
    return remote_parse(remote->git_url, remote->kind == REMOTE_OTHER ? NULL : remote->authority,
                        NULL);
}

void remote_free(Remote *remote)
{
    if (!remote)
        return;
    g_free(remote->authority);
    g_free(remote->path);
    g_free(remote->owner);
    g_free(remote->name);
    g_free(remote->git_url);
    g_free(remote->rest_url);
    g_free(remote->graphql_url);
    g_free(remote);
}

GPtrArray *remote_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)remote_free);
}

const Remote *remote_list_find(const GPtrArray *remotes, const Remote *remote)
{
    for (guint i = 0; remotes && i < remotes->len; i++)
        if (remote_equal(remotes->pdata[i], remote))
            return remotes->pdata[i];
    return NULL;
}

bool remote_same_host(const Remote *a, const Remote *b)
{
    return g_str_equal(a->authority, b->authority);
}

bool remote_equal(const Remote *a, const Remote *b)
{
    return remote_same_host(a, b) &&
           (a->kind == REMOTE_OTHER ? strcmp : g_ascii_strcasecmp)(a->path, b->path) == 0;
}

bool remote_is_named(const Remote *remote, Span owner, Span name)
{
    return remote->kind != REMOTE_OTHER && span_is_caseless(owner, remote->owner) &&
           span_is_caseless(name, remote->name);
}

static const char *branch_fault(Span name)
{
    if (name.len == 0 || name.len > REMOTE_BRANCH_MAX)
        return "it must have 1 to 244 bytes";
    g_autoptr(GString) safe = g_string_new(NULL);
    text_append_safe(safe, name, TEXT_ONE_LINE);
    const char *text = safe->str;
    if (safe->len != name.len || strpbrk(text, " ~^:?*[\\"))
        return "it has a space, a control character or one of ~ ^ : ? * [ \\";
    g_autofree char *framed = g_strconcat("/", text, "/", NULL);
    if (strstr(framed, "//") || strstr(framed, "/.") || strstr(framed, ".lock/") ||
        strstr(text, "..") || strstr(text, "@{") || g_str_has_suffix(text, "."))
        return "see git-check-ref-format(1)";
    if (text[0] == '-' || text[0] == '+' || g_str_has_prefix(text, "refs/") ||
        span_is(name, "HEAD") || span_is(name, "@") || git_is_object_id(name))
        return "git would take it for an option, a full ref or a commit";
    return NULL;
}

bool remote_check_branch(Span name, GError **error)
{
    const char *fault = branch_fault(name);
    if (!fault)
        return true;
    g_autoptr(GString) shown = g_string_new(NULL);
    text_append_safe(shown, (Span){name.data, MIN(name.len, 80)}, TEXT_ONE_LINE);
    return fail(error, "\"%s\" cannot be a branch's name: %s", shown->str, fault);
}
