#include "policy/egress/late_rule.h"

#include "policy/egress/approval_rules.h"
#include "policy/egress/host_rule.h"
#include "policy/egress/ports.h"
#include "policy/forge/access_grant.h"

Setting *late_rule_parse(const char *text, const char *time, GError **error)
{
    if (strlen(text) > LATE_RULE_BYTES_MAX) {
        error_set(error, "a rule can have at most %d bytes", LATE_RULE_BYTES_MAX);
        return NULL;
    }
    g_autofree char *origin = g_strjoin(" at ", LATE_RULE_ORIGIN, time, NULL);
    return setting_new(KEY_ALLOW, FROM_FLAG, origin, text, error);
}

json_t *late_rule_to_json(const Setting *rule)
{
    g_autoptr(Egress) alone = egress_new();
    host_rule_grant(alone, rule, NULL);
    return egress_to_json(alone);
}

/* Under gVisor or in a VM, the guest opens the edge's ports once, when it starts. */
static bool check_sockets(const LateRuleTarget *target, const Egress *widened, GError **error)
{
    if (!target->is_up || !isolation_has_own_kernel(target->isolation))
        return true;
    g_autoptr(GArray) before = ports_plan(target->egress), after = ports_plan(widened);
    return after->len == before->len ||
           fail_as(
               ERROR_BUSY, error,
               "with isolation %s, a sandbox that is up cannot get a new port or a tcp:// "
               "rule\nstart the run with --allow, or give the rule to a thread while it is idle",
               isolation_name(target->isolation));
}

Egress *late_rule_try(const LateRuleTarget *target, const Setting *rule, GError **error)
{
    if (isolation_is_unconfined(target->isolation)) {
        error_set(error,
                  "a run with isolation local has this machine's network, and needs no rule");
        return NULL;
    }
    g_autoptr(json_t) copy = egress_to_json(target->egress);
    /* The list can be megabytes long, and no check needs it. */
    json_object_del(copy, "locked_packages");
    g_autoptr(Egress) widened = egress_from_json(copy, error);
    return widened && host_rule_grant(widened, rule, error) &&
                   egress_check_proxies(widened, error) &&
                   approval_rules_check_tunnels(target->asks, widened, error) &&
                   access_check_tunnels(widened, target->github_host, error) &&
                   check_sockets(target, widened, error)
               ? g_steal_pointer(&widened)
               : NULL;
}

char *late_rule_caveat(const LateRuleTarget *target, const Setting *rule)
{
    g_autoptr(Egress) alone = egress_new();
    host_rule_grant(alone, rule, NULL);
    const EgressRule *each;
    for (unsigned i = 0; (each = egress_rule(target->egress, i)); i++)
        if (each->locked && egress_has_host(alone, &each->target.host))
            return g_strdup_printf("registries are locked, but this rule allows more of %s",
                                   each->target.host.text);
    if (target->is_up && egress_has_remote_tunnel(alone) &&
        !egress_has_remote_tunnel(target->egress))
        return g_strdup("this sandbox started with no tunnel, so it trusts only Postern's CA; a "
                        "program that uses TLS through the tunnel needs roots of its own");
    return NULL;
}
