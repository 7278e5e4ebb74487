#include "edge/agent/query_key.h"

#include "http/target.h"

static const Credential *find_credential(const GPtrArray *credentials, const Endpoint *to,
                                         Span placeholder)
{
    for (guint i = 0; to->tls && i < credentials->len; i++) {
        const Credential *credential = credentials->pdata[i];
        const EgressBinding *binding = credential->binding;
        if (span_is(placeholder, binding->placeholder) && binding->target.port == to->port &&
            host_pattern_covers(&binding->target, &to->host) &&
            !span_is(placeholder, EGRESS_EXPOSED))
            return credential;
    }
    return NULL;
}

void query_key_move(const GPtrArray *credentials, HttpHead *request, Decision *decision)
{
    GString *target = decision->target;
    Span query = target_query(span_of_string(target));
    for (Span pair; span_take(&query, '&', &pair);) {
        const Credential *credential = span_starts_with(pair, "key=")
                                           ? find_credential(credentials, &decision->destination,
                                                             span_skip(pair, strlen("key=")))
                                           : NULL;
        if (!credential)
            continue;
        /* The separator after the pair goes with it, or else the one before it. */
        bool is_last = pair.data + pair.len == target->str + target->len;
        g_string_erase(target, pair.data - target->str - is_last, (gssize)pair.len + 1);
        request->target = span_of_string(target);
        http_head_add(request, span_of("X-Goog-Api-Key"), secret_reveal(credential->secret));
        decision->credential = credential->binding->name;
        return;
    }
}
