#include "../base/rows.h"
#include "policy/config/trust.h"

typedef enum {
    LEFT_OUT, /* trusted or not */
    AT_ONCE,
    ONCE_TRUSTED,
} Outcome;

typedef struct {
    const char *name;
    const char *operator;
    const char *repository; /* one request */
    Outcome outcome;
} Row;

static const Row rows[] = {
    {"host", "", "allow: a.test", ONCE_TRUSTED},
    {"ceiling", "ceiling: a.test", "allow: A.test.", AT_ONCE},
    {"ceiling-routes", "ceiling: a.test", "allow: [{host: a.test, routes: [GET /]}]", AT_ONCE},
    {"ceiling-other-port", "ceiling: a.test", "allow: a.test:22", ONCE_TRUSTED},
    {"ceiling-subdomain", "ceiling: '*.a.test'", "allow: b.a.test", AT_ONCE},
    {"ceiling-parent", "ceiling: '*.a.test'", "allow: a.test", ONCE_TRUSTED},
    {"ceiling-suffix", "ceiling: '*.a.test'", "allow: ba.test", ONCE_TRUSTED},
    {"ceiling-same-wildcard", "ceiling: '*.a.test'", "allow: '*.a.test'", AT_ONCE},
    {"ceiling-inner-wildcard", "ceiling: '*.a.test'", "allow: '*.b.a.test'", AT_ONCE},
    {"ceiling-outer-wildcard", "ceiling: '*.a.test'", "allow: '*.test'", ONCE_TRUSTED},
    {"ceiling-no-wildcard", "ceiling: a.test", "allow: '*.a.test'", ONCE_TRUSTED},
    {"allowed-already", "allow: a.test", "allow: a.test", LEFT_OUT},
    {"allowed-in-part", "allow: [{host: a.test, routes: [GET /]}]", "allow: a.test", ONCE_TRUSTED},
    {"credential-routes", "credentials: K=a.test\nceiling: a.test",
     "allow: [{host: a.test, routes: [PUT /]}]", LEFT_OUT},
    {"credential-wildcard", "credentials: K=b.a.test",
     "allow: [{host: '*.a.test', routes: [PUT /]}]", LEFT_OUT},
    {"credential-elsewhere", "credentials: K=b.test\nceiling: a.test",
     "allow: [{host: a.test, routes: [PUT /]}]", AT_ONCE},
    {"model-routes", "agent: claude\nceiling: api.anthropic.com",
     "allow: [{host: api.anthropic.com, routes: [POST /v1/files]}]", LEFT_OUT},
    {"lower", "limits: {memory: 2G}", "limits: {memory: 1G}", AT_ONCE},
    {"same", "limits: {memory: 2G}", "limits: {memory: 2G}", AT_ONCE},
    {"higher", "limits: {memory: 2G}", "limits: {memory: 3G}", ONCE_TRUSTED},
    {"a-time-limit", "limits: {timeout: 0}", "limits: {timeout: 9h}", AT_ONCE},
    {"no-time-limit", "limits: {timeout: 9h}", "limits: {timeout: 0}", ONCE_TRUSTED},
    {"required", "limits: {required: false}", "limits: {required: true}", AT_ONCE},
    {"not-required", "limits: {required: true}", "limits: {required: false}", ONCE_TRUSTED},
    {"locked", "registries: open", "registries: locked", AT_ONCE},
    {"unlocked", "registries: locked", "registries: open", ONCE_TRUSTED},
    {"reopened", "registries: none", "registries: locked", ONCE_TRUSTED},
    {"forge", "forge: none", "forge: fetch", ONCE_TRUSTED},
    {"a-budget", "", "budget: {tokens: 9}", AT_ONCE},
    {"more-budget", "budget: {tokens: 9}", "budget: {tokens: 10}", ONCE_TRUSTED},
    {"root", "", "vm: {root: true}", ONCE_TRUSTED},
    {"no-root", "vm: {root: true}", "vm: {root: false}", AT_ONCE},
    {"protect", "", "gate: {protect: infra}", AT_ONCE},
};

/* *grants is what is trusted, and becomes what `postern trust` would save. */
static bool comes_into_force(const Row *row, json_t **grants)
{
    Config *config = config_new();
    g_autoptr(Config) requests = config_new();
    g_assert_true(config_add_file(config, FROM_OPERATOR, "o", span_of(row->operator), NULL));
    g_assert_true(config_add_file(requests, FROM_REPOSITORY, "r", span_of(row->repository), NULL));
    char *env[] = {"K=not-a-real-key", NULL};
    g_autoptr(AgentSettings) agent =
        agent_settings_read(&(SettingsSources){config, config, (char *[]){NULL}, env}, NULL);
    agent->keys = g_environ_setenv(agent->keys, "ANTHROPIC_API_KEY", "not-a-real-key", TRUE);
    g_autoptr(Policy) policy = policy_new(config, env, agent, NULL);
    g_autoptr(json_t) before = egress_to_json(policy->egress);
    ConfigKey key = 0;
    while (!config_get(requests, key))
        key++;

    g_assert_true(trust_admit(policy, *grants, config_get(requests, key), NULL));

    json_decref(*grants);
    *grants = trust_grants(policy);
    const Setting *winner = config_get(config, key);
    bool in_force = winner && winner->source == FROM_REPOSITORY;
    g_autoptr(json_t) after = egress_to_json(policy->egress);
    g_assert_cmpint(!json_equal(before, after), ==, in_force && key == KEY_ALLOW);
    return in_force;
}

static void check(const void *data)
{
    const Row *row = data;
    g_autoptr(json_t) grants = NULL;
    g_assert_cmpint(comes_into_force(row, &grants), ==, row->outcome == AT_ONCE);
    g_assert_cmpuint(json_object_size(grants), ==, row->outcome == ONCE_TRUSTED);
    g_assert_cmpint(comes_into_force(row, &grants), ==, row->outcome != LEFT_OUT);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/trust", rows, check);
    return g_test_run();
}
