#include "policy/egress/approval_rules.h"

#include "http/target.h"
#include "policy/config/profile.h"
#include "policy/egress/host_rule.h"

/* Returns `path` as a lenient server would read it: unescaped, in lower case, and with no empty
 * segment or ";parameter". */
static char *fold(Span path)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    while (path.len > 0)
        g_string_append_c(plain, g_ascii_tolower(target_take_byte(&path)));
    GString *folded = g_string_new(NULL);
    for (Span rest = span_of_string(plain), segment, name; span_take(&rest, '/', &segment);)
        if (span_take(&segment, ';', &name) && name.len > 0)
            g_string_append_len(g_string_append_c(folded, '/'), name.data, (gssize)name.len);
    return g_string_free(g_string_append(folded, folded->len > 0 ? "" : "/"), FALSE);
}

static bool check_readable(const Egress *egress, const HostPattern *place, GError **error)
{
    for (unsigned i = 0; egress_tunnel(egress, i); i++) {
        if (!tunnel_overlaps(egress_tunnel(egress, i), place))
            continue;
        g_autofree char *text = host_pattern_print(place);
        return fail(error,
                    "%s is passed through unread (a tls:// or tcp:// rule), so its requests "
                    "cannot wait for an approval; remove one of the two rules",
                    text);
    }
    return true;
}

bool approval_rules_check_tunnels(const Egress *asks, const Egress *egress, GError **error)
{
    for (unsigned i = 0; egress_rule(asks, i); i++)
        if (!check_readable(egress, &egress_rule(asks, i)->target, error))
            return false;
    return true;
}

static bool add_one(Policy *policy, const Setting *setting, GError **error)
{
    HostPattern place;
    const char *route =
        json_string_value(json_array_get(json_object_get(setting->details, "routes"), 0));
    if (!host_pattern_parse(setting->text, &place, error) ||
        !check_readable(policy->egress, &place, error))
        return false;
    const char *path = route ? strchr(route, ' ') + 1 : NULL;
    g_autofree char *folded = path ? fold(span_of(path)) : NULL;
    g_autofree char *folded_route =
        path ? g_strdup_printf("%.*s%s", (int)(path - route), route, folded) : NULL;
    /* The folded form may not be a valid route, as when it had an escape. That error is ignored,
     * and then only the route as written applies. */
    if (folded_route)
        egress_allow(policy->asks, setting->text, (const char *const[]){folded_route, NULL},
                     setting->origin, NULL);
    return host_rule_grant(policy->asks, setting, error) &&
           (egress_is_whole(policy->egress, &place) ||
            host_rule_grant(policy->egress, setting, error));
}

bool approval_rules_grant(Policy *policy, GError **error)
{
    const GPtrArray *settings = config_all(policy->config, KEY_ASK_HOSTS);
    for (guint i = 0; i < settings->len; i++)
        if (!add_one(policy, settings->pdata[i], error))
            return fail_prefix(error, "%s: ", ((const Setting *)settings->pdata[i])->origin);
    if (!config_get(policy->config, KEY_ASK_COMMANDS))
        return true;
    return egress_allow(policy->egress, PROFILE_APPROVAL_HOST ":80", NULL, "ask.commands", error) &&
           egress_allow(policy->asks, PROFILE_APPROVAL_HOST ":80", NULL, "ask.commands", error);
}

void approval_rules_warn(Policy *policy)
{
    const GPtrArray *remotes = policy->access->remotes;
    bool names_door = false;
    for (guint i = 0; policy->access->identity != IDENTITY_NONE && i < remotes->len; i++) {
        const Remote *remote = remotes->pdata[i];
        names_door |= egress_has_host(policy->asks, &remote->host) ||
                      egress_has_host(policy->asks, &remote->api_host);
    }
    if (names_door)
        g_ptr_array_add(policy->warnings,
                        g_strdup("ask.hosts does not apply to git and gh in the run's own "
                                 "repositories; to approve their writes, use ask.forge"));
    g_autofree char *files = policy->agent ? json_print(policy->agent->files, false) : NULL;
    if (config_get(policy->config, KEY_ASK_COMMANDS) && policy->agent &&
        !strstr(files ?: "", PROFILE_HOOK))
        g_ptr_array_add(policy->warnings,
                        g_strdup("ask.commands has no effect, since this agent does not support "
                                 "Postern's hook on its tool calls, or tool_policy is off"));
}

bool approval_rules_match(const Egress *asks, const Host *host, uint16_t port, Span method,
                          Span path)
{
    EgressMatch match = egress_match(asks, host, port, method, path);
    if (match.whole || match.on_route || !match.narrowed)
        return match.whole || match.on_route;
    g_autofree char *folded = fold(path), *upper = g_ascii_strup(method.data, (gssize)method.len);
    return target_path_is_ambiguous(path) ||
           egress_match(asks, host, port, span_of(upper), span_of(folded)).on_route;
}
