#include "edge/decide/locked_request.h"

#include "policy/packages/lockfile/cut.h"

static char *url_of(const Host *host, Span target)
{
    return g_strdup_printf("%s%.*s", host->text, (int)target.len, target.data);
}

static bool check_package(const Locked *locked, Package *package, Refusal *refusal)
{
    if (locked_has(locked, package))
        return true;
    /* In go.sum, a whole module stands for its go.mod too. */
    char *file = strchr(package->version, '/');
    if (file) {
        *file = '\0';
        if (locked_has(locked, package))
            return true;
    }
    return refuse(refusal, REFUSAL_NOT_LOCKED,
                  "the %s package %s%s%s is not in a committed lockfile, and registries are locked",
                  ecosystem_name(package->ecosystem), package->name, *package->version ? " " : "",
                  package->version);
}

static bool check_target(const Locked *locked, const UrlLayout *layout, const Host *host,
                         Span target, Refusal *refusal)
{
    Package package;
    UrlLayoutResult result = memchr(target.data, '?', target.len)
                                 ? URL_LAYOUT_UNKNOWN
                                 : url_layout_read(layout, target, &package);
    if (result != URL_LAYOUT_UNKNOWN)
        return result == URL_LAYOUT_COMMON || check_package(locked, &package, refusal);
    g_autofree char *url = url_of(host, target);
    return locked_has_redirect(locked, url) ||
           refuse(refusal, REFUSAL_NOT_LOCKED,
                  "registries are locked to the packages in the lockfiles, and this is not the "
                  "plain URL of a package");
}

static bool mentions(const HttpHead *request, const char *name, const char *word)
{
    for (guint i = 0; i < request->fields->len; i++) {
        const HttpField *field = http_field(request, i);
        if (span_is_caseless(field->name, name) &&
            memmem(field->value.data, field->value.len, word, strlen(word)))
            return true;
    }
    return false;
}

/* PyPI, for one, publishes what the User-Agent of each download said. */
static void fix_fields(HttpHead *request)
{
    const char *accept = "*/*";
    if (mentions(request, "accept", "vnd.npm.install-v1+json"))
        accept = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*";
    else if (mentions(request, "accept", "vnd.pypi.simple.v1+json"))
        accept = "application/vnd.pypi.simple.v1+json, text/html; q=0.01";
    const char *encoding = mentions(request, "accept-encoding", "gzip") ? "gzip" : "identity";
    g_array_set_size(request->fields, 0);
    http_head_add(request, span_of("User-Agent"), span_of("postern"));
    http_head_add(request, span_of("Accept"), span_of(accept));
    http_head_add(request, span_of("Accept-Encoding"), span_of(encoding));
}

bool locked_request_admit(const Locked *locked, const UrlLayout *layout, const Host *host,
                          HttpHead *request, Refusal *refusal)
{
    if (request->has_body || !(span_is(request->method, "GET") || span_is(request->method, "HEAD")))
        return refuse(
            refusal, REFUSAL_READ_ONLY,
            "registries are locked, so nothing is sent to them: no package, and no audit");
    if (request->upgrade.len > 0)
        return refuse(refusal, REFUSAL_READ_ONLY,
                      "registries are locked, and a WebSocket carries data both ways");
    if (!check_target(locked, layout, host, request->target, refusal))
        return false;
    fix_fields(request);
    return true;
}

void locked_request_answered(Locked *locked, const HttpHead *response)
{
    for (guint i = 0; response->status / 100 == 3 && i < response->fields->len; i++) {
        HttpField field = *http_field(response, i);
        Span authority = field.value;
        Span rest;
        Host host;
        if (!span_is_caseless(field.name, "location") || !cut_prefix(&authority, "https://") ||
            !cut_at(&authority, "/", &rest) ||
            host_parse_with_port(authority, &host, &(uint16_t){0}) != HOST_NAME)
            continue;
        g_autofree char *url = url_of(&host, (Span){rest.data - 1, rest.len + 1});
        locked_add_redirect(locked, url);
        return;
    }
}
