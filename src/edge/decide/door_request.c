#include "edge/decide/door_request.h"

#include "edge/decide/broker.h"
#include "http/target.h"

static char *find_bearer(Span value)
{
    Span scheme;
    if (!span_take(&value, ' ', &scheme))
        return NULL;
    value = http_trim(value);
    g_autofree char *text = span_dup(value);
    if (span_is_caseless(scheme, "basic")) {
        gsize len = 0;
        if (value.len > 1)
            g_base64_decode_inplace(text, &len);
        value = (Span){text, len};
        span_take(&value, ':', &(Span){0});
    }
    return span_starts_with(value, ACCESS_BEARER_PREFIX) ? access_hash(value) : NULL;
}

char *door_request_take_bearer(HttpHead *request)
{
    char *hash = NULL;
    for (guint i = request->fields->len; i-- > 0;) {
        const HttpField *field = http_field(request, i);
        char *found =
            span_is_caseless(field->name, "authorization") ? find_bearer(field->value) : NULL;
        if (found) {
            g_free(hash);
            hash = found;
            g_array_remove_index(request->fields, i);
        }
    }
    return hash;
}

static bool is_unneeded(Span name)
{
    static const char *const kept[] = {
        "accept",       "content-encoding",     "content-type",
        "git-protocol", "graphql-features",     "if-none-match",
        "user-agent",   "x-github-api-version", NULL,
    };
    return !http_name_in(name, kept);
}

/* A GraphQL body is printed afresh, so what the client says of its own body does not apply. */
static bool describes_body(Span name)
{
    return span_is_caseless(name, "content-encoding") || span_is_caseless(name, "content-type");
}

bool door_request_prepare(HttpHead *request, DoorOperation operation, Refusal *refusal)
{
    if (request->upgrade.len > 0 || (request->has_body && !span_is(request->method, "POST")))
        return refuse(refusal, REFUSAL_DOOR,
                      "a request to the repository's host cannot open a WebSocket, and only a POST "
                      "can have a body (rule malformed)");
    Span query = target_query(request->target);
    for (Span value, name; span_take(&query, '&', &value);)
        if (span_take(&value, '=', &name) && broker_is_credential_parameter(name))
            return refuse(refusal, REFUSAL_FOREIGN_CREDENTIAL,
                          "the request has a credential in its query; remove it, since Postern "
                          "adds the run's own");
    http_head_remove(request, is_unneeded);
    http_head_add(request, span_of("Accept-Encoding"), span_of("identity"));
    if (operation == DOOR_GRAPHQL) {
        http_head_remove(request, describes_body);
        http_head_add(request, span_of("Content-Type"), span_of("application/json"));
    }
    return true;
}
