/* What a run is granted because its command is a known agent. Pure. */
#pragma once

#include "policy/agents/settings.h"
#include "policy/egress/egress.h"

typedef struct Policy Policy;

typedef struct {
    char *name;
    char **commands;
    char **excludes;    /* gitignore patterns */
    json_t *spec;       /* of the preset */
    json_t *files;      /* templates, by their path below the home */
    json_t *values;     /* for those */
    char **gateway_env; /* base URLs, as they are in a sandbox; NULL if there are none */
    bool needs_home;    /* only `files` and `gateway_env` tell the agent of its gateway */
    /* These two only say which requests are meant. They allow nothing. */
    Egress *metered;
    Egress *unneeded;
    bool is_metered;    /* the first has any */
    json_t *connection; /* or NULL */
    json_t *login;      /* a brokered one's {"credential", "expires"}, or NULL */
} AgentGrant;

/* Sets policy->agent, if there is one. It comes after every other grant, and overrides none. */
bool agent_grant(Policy *policy, const AgentSettings *settings, GError **error);

/* The name of the connection that must be given to the next call, or NULL. */
const char *agent_grant_wanted_connection(const Policy *policy);

/* Completes agent_grant() with a connection, which takes the place of API keys.
 * policy/agents/login.h has its format. Having an exposed one accepted is the caller's job. */
bool agent_grant_connection(Policy *policy, json_t *connection, const AgentSettings *settings,
                            GError **error);

void agent_grant_free(AgentGrant *agent);

/* Sets the record's "agent" and "connection". `agent` may be NULL. */
void agent_grant_describe(const AgentGrant *agent, json_t *record);

/* The text of each file to seed, by its path below the home. */
json_t *agent_grant_files(const AgentGrant *agent, const char *home, const char *workspace);

/* For edge/agent/agent_traffic.h. NULL if there is no agent. */
json_t *agent_grant_for_edge(const Policy *policy);
