#include "policy/forge/access.h"

#include "base/git.h"
#include "base/names.h"

static const char *const identities[] = {"none", "read", "write"};
static const char *const host_prefixes[] = {"", "api.", "www.", "ssh.", "gist.", "uploads."};

char *access_hash(Span bearer)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bearer.data, bearer.len);
}

char **access_forge_hosts(const char *github_host)
{
    g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
    g_autofree char *own = g_strndup(github_host, strcspn(github_host, ":"));
    for (const char *const *name = GIT_ARGS(REMOTE_DEFAULT_HOST, own); *name; name++) {
        for (size_t i = 0; i < G_N_ELEMENTS(host_prefixes); i++) {
            g_autofree char *host = g_strconcat(host_prefixes[i], *name, NULL);
            g_strv_builder_add(hosts, host);
        }
    }
    return g_strv_builder_end(hosts);
}

bool access_is_forge_host(const char *github_host, const Host *host)
{
    Span own = {github_host, strcspn(github_host, ":")};
    for (size_t i = 0; i < G_N_ELEMENTS(host_prefixes); i++) {
        if (!g_str_has_prefix(host->text, host_prefixes[i]))
            continue;
        const char *rest = host->text + strlen(host_prefixes[i]);
        if (g_str_equal(rest, REMOTE_DEFAULT_HOST) || span_is(own, rest))
            return true;
    }
    return false;
}

void access_free(Access *access)
{
    if (!access)
        return;
    g_free(access->github_host);
    g_clear_pointer(&access->remotes, g_ptr_array_unref);
    g_free(access->branch);
    g_strfreev(access->writes);
    g_free(access->bearer_hash);
    g_free(access);
}

json_t *access_remotes_to_json(const GPtrArray *remotes)
{
    json_t *urls = json_array();
    for (guint i = 0; i < remotes->len; i++)
        json_array_append_new(urls, json_string(((const Remote *)remotes->pdata[i])->git_url));
    return urls;
}

GPtrArray *access_remotes_from_json(const json_t *urls, const char *github_host, GError **error)
{
    g_autoptr(GPtrArray) remotes = remote_list_new();
    g_auto(GStrv) texts = json_to_strv(urls);
    for (char **text = texts; *text; text++) {
        Remote *remote = remote_parse(*text, github_host, error);
        if (!remote)
            return NULL;
        g_ptr_array_add(remotes, remote);
    }
    return g_steal_pointer(&remotes);
}

json_t *access_to_json(const Access *access)
{
    return json_pack("{s:s, s:b, s:s, s:o, s:s?, s:o}", "identity", identities[access->identity],
                     "api", access->api, "github_host", access->github_host, "repositories",
                     access_remotes_to_json(access->remotes), "branch", access->branch, "writes",
                     json_from_strv((const char *const *)access->writes));
}

Access *access_from_json(json_t *json, GError **error)
{
    const char *identity, *github_host;
    int api;
    if (!json_take(json, error, "{s:s, s:b, s:s}", "identity", &identity, "api", &api,
                   "github_host", &github_host))
        return NULL;
    g_autoptr(Access) access = g_new(Access, 1);
    *access = (Access){.api = api,
                       .github_host = g_strdup(github_host),
                       .remotes = access_remotes_from_json(json_object_get(json, "repositories"),
                                                           github_host, error),
                       .branch = g_strdup(json_get_string(json, "branch")),
                       .writes = json_to_strv(json_object_get(json, "writes"))};
    int found = names_find(&(Names)NAMES_OF(identities), identity);
    access->identity = found < 0 ? IDENTITY_NONE : (DoorIdentity)found;
    return access->remotes ? g_steal_pointer(&access) : NULL;
}
