#include "edge/agent/gateway_request.h"

#include "edge/decide/broker.h"
#include "http/target.h"

typedef struct {
    const BaseUrl *url;
    const char *name;
    const Secret *value;
    Scrub *scrub; /* or NULL */
} Header;

struct GatewayHeaders {
    const Egress *egress;
    GArray *list; /* of Header */
};

/* The value of a header such as X-Team is a common word, and must stay in the model's answers. */
static bool holds_secret(const char *name)
{
    return g_regex_match_simple("key|token|secret|auth|pass|cookie", name, G_REGEX_CASELESS, 0);
}

GatewayHeaders *gateway_headers_new(const Egress *egress, const GPtrArray *secrets, GError **error)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Header));
    const EgressGateway *gateway;
    for (unsigned i = 0; (gateway = egress_gateway(egress, i)); i++) {
        for (char **name = gateway->headers; *name; name++) {
            g_autofree char *label = egress_header_label(&gateway->url, *name);
            Header header = {&gateway->url, *name, secret_list_find(secrets, label)};
            if (!header.value) {
                error_set_internal(error, "the edge was given no value for %s", label);
                return NULL;
            }
            header.scrub = holds_secret(*name) ? broker_scrub_for_field(header.value) : NULL;
            g_array_append_val(list, header);
        }
    }
    GatewayHeaders *headers = g_new(GatewayHeaders, 1);
    *headers = (GatewayHeaders){egress, g_steal_pointer(&list)};
    return headers;
}

static void set_field(HttpHead *request, const Header *header)
{
    for (guint i = request->fields->len; i-- > 0;)
        if (span_is_caseless(http_field(request, i)->name, header->name))
            g_array_remove_index(request->fields, i);
    http_head_add(request, span_of(header->name), secret_reveal(header->value));
}

void gateway_request_prepare(const GatewayHeaders *headers, HttpHead *request, Decision *decision)
{
    const Endpoint *to = &decision->destination;
    const BaseUrl *url = egress_gateway_at(headers->egress, &to->host, to->port);
    if (!url)
        return;
    if (url->has_alias) {
        decision->gateway_authority = base_url_authority(url);
        request->authority = span_of(decision->gateway_authority);
    }
    Span path = target_path(request->target);
    bool on_route =
        to->tls &&
        egress_match(headers->egress, &to->host, to->port, request->method, path).on_route;
    for (guint i = 0; i < headers->list->len; i++) {
        const Header *header = &g_array_index(headers->list, Header, i);
        if (!base_url_is_at(header->url, &to->host, to->port))
            continue;
        g_autofree char *below = g_strconcat(header->url->path, "/", NULL);
        if (on_route && span_starts_with(path, below))
            set_field(request, header);
        if (header->scrub) {
            decision->scrubs = decision->scrubs ?: g_ptr_array_new();
            g_ptr_array_add(decision->scrubs, header->scrub);
            decision_ask_for_plain(request);
        }
    }
}
