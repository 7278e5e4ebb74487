#include "net/settings.h"

#include "base/file.h"
#include "base/helper.h"

#include <curl/curl.h>
#include <fcntl.h>

enum {
    ROOTS_BYTES_MAX = 4 << 20
};

static bool append_roots(GString *roots, const char *path, GError **error)
{
    g_autoptr(GString) pem = file_read(AT_FDCWD, path, ROOTS_BYTES_MAX, error);
    if (pem)
        g_string_append_c(g_string_append(roots, pem->str), '\n');
    return pem != NULL;
}

/* Neither libcurl nor git can add to the system's file of roots; each can only replace it. */
static bool gather_roots(NetSettings *net, const json_t *paths, const char *scratch_dir,
                         GError **error)
{
    const char *own = g_getenv("SSL_CERT_FILE");
    if (json_array_size(paths) == 0) {
        net->ca_file = g_strdup(own);
        return true;
    }
    g_autoptr(GString) roots = g_string_new(NULL);
    if (own || !net->has_roots_dir)
        append_roots(roots, own ?: curl_version_info(CURLVERSION_NOW)->cainfo ?: "", NULL);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        g_autofree char *path = helper_decode_path(json_array_get(paths, i));
        if (!append_roots(roots, path ?: "", error))
            return fail_prefix(error, "upstream CA: ");
    }
    net->ca_file = g_build_filename(scratch_dir, "roots.pem", NULL);
    return file_replace(net->ca_file, span_of_string(roots), false, error);
}

static void mapping_clear(void *mapping)
{
    g_free(((Mapping *)mapping)->text);
}

bool net_settings_init(NetSettings *net, const json_t *settings, const char *scratch_dir,
                       GError **error)
{
    *net = (NetSettings){.host = json_get_string(settings, "host") ?: REMOTE_DEFAULT_HOST,
                         .app_id = json_get_string(settings, "app_id"),
                         .key_file = helper_decode_path(json_object_get(settings, "key_file")),
                         .issuer = helper_decode_path(json_object_get(settings, "issuer")),
                         .mappings = g_array_new(FALSE, FALSE, sizeof(Mapping)),
                         .has_roots_dir = curl_version_info(CURLVERSION_NOW)->capath != NULL,
                         .curl = curl_easy_init(),
                         .tokens = g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(net->mappings, mapping_clear);
    if (!net->app_id != !net->key_file)
        return fail(error, "a GitHub App needs both github.app_id and github.key_file");
    g_auto(GStrv) mappings = json_to_strv(json_object_get(settings, "connect_to"));
    for (char **text = mappings; *text; text++) {
        Mapping mapping;
        if (!mapping_parse(*text, &mapping, error))
            return false;
        g_array_append_val(net->mappings, mapping);
    }
    return gather_roots(net, json_object_get(settings, "upstream_cas"), scratch_dir, error);
}

void net_settings_clear(NetSettings *net)
{
    g_free(net->key_file);
    g_free(net->issuer);
    g_clear_pointer(&net->mappings, g_array_unref);
    g_free(net->ca_file);
    curl_easy_cleanup(net->curl);
    g_clear_pointer(&net->tokens, g_ptr_array_unref);
}

const Mapping *net_settings_mapping(const NetSettings *net, const Host *host, uint16_t port)
{
    for (guint i = 0; i < net->mappings->len; i++)
        if (mapping_covers(&g_array_index(net->mappings, Mapping, i), host, port))
            return &g_array_index(net->mappings, Mapping, i);
    return NULL;
}

Remote *net_settings_remote(const NetSettings *net, const json_t *request, GError **error)
{
    g_autoptr(Remote) remote = remote_parse(json_get_text(request, "repository"), net->host, error);
    if (remote && remote->kind == REMOTE_OTHER) {
        error_set(error, "%s is not GitHub; for Enterprise Server, set github.host",
                  remote->authority);
        return NULL;
    }
    return g_steal_pointer(&remote);
}
