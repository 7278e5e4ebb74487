/* AgentGrant is the part of a run's Policy that describes its coding agent, such as Claude Code or
 * Codex: the configuration files to put in the sandbox, and the requests that call a model.
 * agent_grant.h fills it in from the agent's preset (see preset.h), and the supervisor reads it
 * when it sets up the sandbox and the edge. This module does no I/O. */
#pragma once

#include "policy/egress/egress.h"

typedef struct {
    char *name;      /* the preset's name */
    char **commands; /* the names of the agent's program */
    char **excludes; /* gitignore patterns for the agent's own files */
    json_t *spec;    /* the whole preset */
    json_t *files;   /* templates (see template.h), by path relative to the sandbox's home */
    json_t *values;  /* the values to fill into those templates */
    /* NAME=URL for each variable that points the agent at a model gateway (see base_url.h), with
     * the URL as the sandbox sees it, and the variables for a cloud. NULL if there are none. */
    char **gateway_env;
    /* A gateway is named only in Postern's config, so the agent learns of it only from `files` and
     * `gateway_env`. A run that uses the user's real home would miss it. */
    bool needs_sandbox_home;
    /* Matches the model requests, which count against the run's budget. It allows nothing. */
    Egress *metered;
    /* Matches requests that the agent works without, such as telemetry. They are refused like any
     * other, but are left out of the run's summary. */
    Egress *unneeded;
    char *missing_key;  /* if the agent has no key, a message that says so; else NULL */
    bool is_metered;    /* `metered` has at least one rule */
    json_t *connection; /* the subscription login in use (see login.h), or NULL */
    /* If the edge holds the connection's access token: {"credential": the name of that Secret,
     * "expires": seconds since the epoch}. Otherwise NULL. */
    json_t *login;
    /* If the edge signs requests with AWS keys: {"credential": the name of the binding that marks
     * them, "region", "services": AWS's name for each host}. Otherwise NULL. */
    json_t *aws;
    /* Google's application default credentials, or NULL. With them, `login` is set too, and has
     * "google": {"quota_project"}. */
    json_t *google;
    char *credential_file; /* the file of the user's cloud credentials, to be hidden; or NULL */
} AgentGrant;

void agent_grant_free(AgentGrant *agent);

/* Returns a JSON object that maps each path, relative to the sandbox's home, to the text of the
 * file to create there. `home` and `workspace` are paths as the sandbox sees them. */
json_t *agent_grant_files(const AgentGrant *agent, const char *home, const char *workspace);
