#include "edge/decide/refusal.h"

#include "base/text.h"
#include "door/github/responses.h"
#include "edge/network_counts.h"
#include "policy/egress/host_pattern.h"

static const struct {
    const char *reason;
    unsigned status;
    const char *phrase;
} kinds[] = {
    [REFUSAL_MALFORMED] = {"malformed_request", 400, "Bad Request"},
    [REFUSAL_TOO_LARGE] = {"head_too_large", 431, "Request Header Fields Too Large"},
    [REFUSAL_UNSUPPORTED] = {"unsupported_request", 501, "Not Implemented"},
    [REFUSAL_ADDRESS_LITERAL] = {"address_literal", 403, "Forbidden"},
    [REFUSAL_HOST_MISMATCH] = {"host_mismatch", 421, "Misdirected Request"},
    [REFUSAL_HOST] = {"host_not_allowed", 403, "Forbidden"},
    [REFUSAL_PORT] = {"port_not_allowed", 403, "Forbidden"},
    [REFUSAL_ROUTE] = {"route_not_allowed", 403, "Forbidden"},
    [REFUSAL_READ_ONLY] = {"read_only", 403, "Forbidden"},
    [REFUSAL_NOT_LOCKED] = {"not_in_lockfile", 403, "Forbidden"},
    [REFUSAL_FOREIGN_CREDENTIAL] = {"foreign_credential", 403, "Forbidden"},
    [REFUSAL_CREDENTIAL_SCOPE] = {"credential_not_allowed", 403, "Forbidden"},
    [REFUSAL_DOOR] = {"door", 403, "Forbidden"},
    [REFUSAL_MCP] = {"mcp", 403, "Forbidden"},
    [REFUSAL_NOT_APPROVED] = {"not_approved", 403, "Forbidden"},
    /* Agents try again after most other statuses. */
    [REFUSAL_BUDGET] = {"budget_spent", 400, "Bad Request"},
    [REFUSAL_LOGIN] = {"login_expired", 400, "Bad Request"},
    [REFUSAL_PRIVATE_ADDRESS] = {"private_address", 403, "Forbidden"},
    [REFUSAL_PARENT_PROXY] = {"parent_proxy", 502, "Bad Gateway"},
    [REFUSAL_UPSTREAM_CERTIFICATE] = {"upstream_certificate", 502, "Bad Gateway"},
    [REFUSAL_UNTRUSTED_BY_CLIENT] = {"untrusted_by_client", 400, "Bad Request"},
    [REFUSAL_UNSCRUBBABLE] = {"unscrubbable_response", 502, "Bad Gateway"},
    [REFUSAL_UPSTREAM_FAILED] = {NETWORK_UPSTREAM_FAILED, 502, "Bad Gateway"},
    [REFUSAL_CUT_OFF] = {NETWORK_CUT_OFF, 502, "Bad Gateway"},
};

bool refuse(Refusal *refusal, RefusalKind kind, const char *format, ...)
{
    refusal_clear(refusal);
    va_list args;
    va_start(args, format);
    *refusal = (Refusal){kind, g_strdup_vprintf(format, args), NULL};
    va_end(args);
    return false;
}

void refusal_suggest(Refusal *refusal, const Host *host, uint16_t port)
{
    refusal->allow = host_pattern_print(&(HostPattern){.host = *host, .port = port});
}

void refuse_host(Refusal *refusal, const Host *host, uint16_t port)
{
    refuse(refusal, REFUSAL_HOST, "the host is not on this run's allowlist");
    /* Allowing a reverse lookup, or the sandbox's own name, would not help. */
    if (!g_str_has_suffix(host->text, ".arpa") && !g_str_equal(host->text, "localhost"))
        refusal_suggest(refusal, host, port);
}

void refusal_clear(Refusal *refusal)
{
    g_clear_pointer(&refusal->message, g_free);
    g_clear_pointer(&refusal->allow, g_free);
}

const char *refusal_reason(RefusalKind kind)
{
    return kinds[kind].reason;
}

/* GitHub answers GraphQL with 200, and gh shows a message best if it comes so. */
static void put_in_json(const Refusal *refusal, bool is_graphql, HttpHead *response)
{
    g_autofree char *text = g_strconcat("postern: ", refusal->message, NULL);
    g_autofree char *body =
        is_graphql ? github_graphql_error(text, refusal->kind == REFUSAL_UPSTREAM_FAILED)
                   : github_rest_error(text, response->status);
    g_string_assign(response->storage, body);
    if (is_graphql) {
        response->status = 200;
        response->reason = span_of("OK");
    }
}

Span refusal_respond(const Refusal *refusal, const char *what, const DoorRoute *route,
                     bool takes_rules, HttpHead *response)
{
    GString *body = response->storage;
    g_string_printf(body, "postern: %s %s: %s\n",
                    refusal->kind == REFUSAL_UPSTREAM_FAILED ? "could not complete" : "blocked",
                    what, refusal->message);
    g_autofree char *word = refusal->allow ? text_shell_word(refusal->allow) : NULL;
    if (word)
        g_string_append_printf(body,
                               takes_rules
                                   ? "         to allow it, outside the sandbox: postern allow %s\n"
                                   : "         to allow it: postern run --allow %s ...\n",
                               word);
    response->status = kinds[refusal->kind].status;
    response->reason = span_of(kinds[refusal->kind].phrase);
    if (route->is_api)
        put_in_json(refusal, route->is_graphql, response);
    response->length = (int64_t)body->len;
    response->has_body = true;
    http_head_add(
        response, span_of("Content-Type"),
        span_of(route->is_api ? "application/json; charset=utf-8" : "text/plain; charset=utf-8"));
    http_head_add(response, span_of("Postern-Reason"), span_of(refusal_reason(refusal->kind)));
    return span_of_string(body);
}
