/* Finds the user's own credentials for a cloud, where that cloud's SDKs would look: AWS keys in
 * variables or in a profile, and Google's application default credentials. choice.c calls it. The
 * files are the user's, and trusted. All I/O goes through SettingsSources.
 *
 * Such an identity can do far more than call a model, so the sandbox never gets it. The agent is
 * given a placeholder for a key, and the edge puts a signature (edge/agent/aws_signer.h) or an
 * access token (credentials/google_token.h) in its place. */
#pragma once

#include "policy/agents/settings/types.h"

/* The names of the Secrets in which the edge gets AWS keys. */
#define AWS_KEY_ID "the AWS access key id"
#define AWS_SECRET_KEY "the AWS secret key"
#define AWS_SESSION_TOKEN "the AWS session token"

/* Fills in `identity`, and sets "region" in `values` if the profile has one. With a NULL
 * `identity`, it looks only for the region. */
bool cloud_identity_find_aws(const AgentSettings *settings, CloudIdentity *identity, json_t *values,
                             GError **error);

/* Fills in `identity`, and sets "project" in `values` if the credentials name one. */
bool cloud_identity_find_google(const AgentSettings *settings, CloudIdentity *identity,
                                json_t *values, GError **error);
