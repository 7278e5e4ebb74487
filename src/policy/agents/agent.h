/* The part of a Policy that describes the run's coding agent. */
#pragma once

#include "policy/egress/egress.h"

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

void agent_grant_free(AgentGrant *agent);

/* Sets the record's "agent" and "connection". `agent` may be NULL. */
void agent_grant_describe(const AgentGrant *agent, json_t *record);

/* The text of each file to seed, by its path below the home. */
json_t *agent_grant_files(const AgentGrant *agent, const char *home, const char *workspace);
