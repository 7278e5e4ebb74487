/* Serves the dashboard's static files. They hold no team's data, so they need no authentication. */
#include "server/assets.h"
#include "server/http/router.h"

/* With Trusted Types and no policy, no script can turn text into markup. */
#define PAGE_POLICY                                                                               \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; " \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "           \
    "require-trusted-types-for 'script'; trusted-types 'none'"

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(name, types[i][0]))
            return types[i][1];
    return "application/octet-stream";
}

static json_t *get_asset(Call *call, GError **error)
{
    const char *name = json_get_string(call->params, "asset") ?: "index.html";
    const Asset *asset = assets;
    while (asset->name && !g_str_equal(asset->name, name))
        asset++;
    if (!asset->name)
        return refuse(error, 404, "the dashboard has no such file");
    g_autofree char *digest = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)asset->bytes.data, asset->bytes.len);
    call_add_field(call, "ETag", "\"%s\"", digest);
    call_add_field(call, "Cache-Control", "no-cache");
    call_add_field(call, "Content-Security-Policy", PAGE_POLICY);
    if (strstr(call_header(call, "If-None-Match") ?: "", digest))
        call->status = 304;
    return call_send(call, type_of(name), asset->bytes);
}

const NamedHandler api_pages[] = {{"get_dashboard", get_asset}, {"get_asset", get_asset}, {NULL}};
