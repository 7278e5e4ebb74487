#include "policy/config/trust.h"

#include "policy/egress/host_rule.h"

enum {
    NOTICE_REQUESTS_MAX = 3
};

/* Zero stands for no bound. */
static uint64_t width(uint64_t number)
{
    return number ?: UINT64_MAX;
}

static bool includes(const HostPattern *outer, const HostPattern *inner)
{
    if (outer->port != inner->port)
        return false;
    if (!inner->subdomains)
        return host_pattern_covers(outer, &inner->host);
    return outer->subdomains &&
           (host_equal(&outer->host, &inner->host) || host_pattern_covers(outer, &inner->host));
}

/* Whether the operator has listed all of the requested host under `key`, with no condition. */
static bool is_listed(const Config *config, ConfigKey key, const Setting *request)
{
    HostPattern wanted, listed;
    if (!host_pattern_parse(request->text, &wanted, NULL))
        return false;
    const GPtrArray *settings = config_all(config, key);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = settings->pdata[i];
        if (setting->source != FROM_REPOSITORY && !setting->details &&
            host_pattern_parse(setting->text, &listed, NULL) && includes(&listed, &wanted))
            return true;
    }
    return false;
}

/* Whether `request` allows a host for HTTP requests that the edge reads. Only such a request can be
 * covered by `ceiling` or `allow`; a tls:// or tcp:// tunnel cannot. */
static bool is_plain_host(const Setting *request)
{
    size_t narrowing = (json_object_get(request->details, "routes") != NULL) +
                       (size_t)(json_object_get(request->details, "read-only") != NULL);
    return request->key == KEY_ALLOW && json_object_size(request->details) == narrowing;
}

static bool needs_no_trust(const Config *in_force, const Setting *request)
{
    switch (config_keys[request->key].right) {
    case REPOSITORY_TIGHTENS:
        return true;
    case REPOSITORY_LOWERS:
        return width(request->number) <= width(config_number(in_force, request->key));
    case REPOSITORY_ASKS:
        if (request->key == KEY_ROOTFS)
            return rootfs_is_offered(in_force, request);
        if (request->key == KEY_VM_ROOT)
            return !request->number;
        return is_plain_host(request) && is_listed(in_force, KEY_CEILING, request);
    default:
        return false;
    }
}

TrustVerdict trust_judge(const Config *in_force, const json_t *grants, const Setting *request)
{
    const Setting *current = config_get(in_force, request->key);
    if (config_keys[request->key].shape == SHAPE_ONE && current && current->source == FROM_FLAG)
        return TRUST_REDUNDANT;
    if (is_plain_host(request) && is_listed(in_force, KEY_ALLOW, request))
        return TRUST_REDUNDANT;
    if (needs_no_trust(in_force, request))
        return TRUST_FREE;
    g_autofree char *words = trust_describe(request);
    const json_t *grant = json_object_get(grants, words);
    bool granted = config_keys[request->key].right != REPOSITORY_NEVER && json_is_integer(grant) &&
                   (uint64_t)json_integer_value(grant) == request->number;
    return granted ? TRUST_GRANTED : TRUST_WAITS;
}

static const EgressBinding *binding_at(const Egress *egress, const HostPattern *host)
{
    const EgressBinding *binding;
    for (unsigned i = 0; (binding = egress_binding(egress, i)); i++)
        if (includes(&binding->target, host) || includes(host, &binding->target))
            return binding;
    return NULL;
}

const char *trust_credential_at(const Policy *policy, const Setting *host)
{
    HostPattern pattern;
    const EgressBinding *binding = host_pattern_parse(host->text, &pattern, NULL)
                                       ? binding_at(policy->egress, &pattern)
                                       : NULL;
    return binding ? binding->name : NULL;
}

/* Whether to drop a requested host because one of the user's credentials is bound to it. */
static bool yields_to_credential(Policy *policy, const Setting *request)
{
    HostPattern host;
    if (request->key != KEY_ALLOW || !host_pattern_parse(request->text, &host, NULL))
        return false;
    const EgressBinding *binding = binding_at(policy->egress, &host);
    if (!binding)
        return false;
    /* A host's routes are where its credential goes, which is for the operator alone to say. */
    if (request->details && !json_object_get(request->details, "read-only")) {
        g_ptr_array_add(policy->warnings,
                        g_strdup_printf("%s: %s is left out: a repository cannot change where $%s "
                                        "goes",
                                        request->origin, request->text, binding->name));
        return true;
    }
    return egress_is_whole(policy->egress, &host);
}

/* A flag takes precedence, but the user is warned if it loosens a limit that the repository set. */
static void note_override(Policy *policy, const Setting *request)
{
    const Setting *flag = config_get(policy->config, request->key);
    bool is_tighter = request->key == KEY_VM_ROOT
                          ? request->number < flag->number
                          : config_keys[request->key].right == REPOSITORY_LOWERS &&
                                width(request->number) < width(flag->number);
    if (is_tighter)
        g_ptr_array_add(policy->warnings,
                        g_strdup_printf("%s %s overrides the tighter %s of %s", flag->origin,
                                        flag->text, request->text, request->origin));
}

bool trust_admit(Policy *policy, const json_t *grants, const Setting *request, GError **error)
{
    TrustVerdict verdict = trust_judge(policy->config, grants, request);
    if (verdict == TRUST_REDUNDANT)
        note_override(policy, request);
    if (verdict == TRUST_REDUNDANT || yields_to_credential(policy, request))
        return true;
    if (verdict != TRUST_FREE)
        g_ptr_array_add(verdict == TRUST_GRANTED ? policy->trusted : policy->waiting,
                        setting_copy(request));
    if (verdict == TRUST_WAITS)
        return true;
    config_add(policy->config, request);
    return request->key != KEY_ALLOW || host_rule_grant(policy->egress, request, error) ||
           fail_prefix(error, "%s: ", request->origin);
}

/* Every detail is spelt out, so that no two requests read the same. */
static void append_detail(GString *words, const char *name, const json_t *value)
{
    g_string_append(words, name);
    if (json_is_array(value)) {
        g_auto(GStrv) members = json_to_strv(value);
        g_autofree char *list = g_strjoinv(", ", members);
        g_string_append_printf(words, ": %s", list);
    } else if (!json_is_true(value)) {
        g_autofree char *text = json_print(value, false);
        g_string_append_printf(words, ": %s", text);
    }
}

char *trust_describe(const Setting *request)
{
    GString *words = g_string_new(config_keys[request->key].name);
    g_string_append_printf(words, " %s", request->text);
    const char *name, *separator = " (";
    json_t *value;
    json_object_foreach (request->details, name, value) {
        append_detail(g_string_append(words, separator), name, value);
        separator = "; ";
    }
    return g_string_free(g_string_append(words, request->details ? ")" : ""), FALSE);
}

json_t *trust_grants(const Policy *policy)
{
    json_t *grants = json_object();
    const GPtrArray *lists[] = {policy->trusted, policy->waiting};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (guint j = 0; j < lists[i]->len; j++) {
            const Setting *request = lists[i]->pdata[j];
            g_autofree char *words = trust_describe(request);
            /* The exact number is stored too, since the words may round it. */
            json_object_set_new(grants, words, json_integer((json_int_t)request->number));
        }
    }
    return grants;
}

static json_t *requests_to_json(const GPtrArray *requests)
{
    json_t *list = json_array();
    for (guint i = 0; i < requests->len; i++) {
        const Setting *request = requests->pdata[i];
        g_autofree char *words = trust_describe(request);
        json_array_append_new(list, json_pack("{s:s, s:o, s:o, s:o}", "key",
                                              config_keys[request->key].name, "value",
                                              json_text(request->text), "request", json_text(words),
                                              "origin", json_text(request->origin)));
    }
    return list;
}

json_t *trust_to_json(const Policy *policy)
{
    return json_pack("{s:o, s:o}", "granted", requests_to_json(policy->trusted), "waiting",
                     requests_to_json(policy->waiting));
}

char *trust_notice(const Policy *policy)
{
    guint count = policy->waiting->len;
    if (count == 0)
        return NULL;
    GString *text = g_string_new("not granted until you trust this repository: ");
    for (guint i = 0; i < MIN(count, NOTICE_REQUESTS_MAX); i++) {
        const Setting *request = policy->waiting->pdata[i];
        g_string_append(text, i > 0 ? ", " : "");
        if (request->key != KEY_ALLOW)
            g_string_append_printf(text, "%s ", config_keys[request->key].name);
        g_string_append(text, request->text);
    }
    if (count > NOTICE_REQUESTS_MAX)
        g_string_append_printf(text, " and %u more", count - NOTICE_REQUESTS_MAX);
    return g_string_free(
        g_string_append(text, "\nto read it: postern policy; to grant it: postern trust"), FALSE);
}
