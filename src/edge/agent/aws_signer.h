/* Signs an agent's requests to Amazon Bedrock with the user's AWS keys (Signature Version 4). The
 * agent sends a placeholder as its bearer token, and the signature takes the place of that. Only
 * requests that the network rules allow for the placeholder come here. agent_traffic.c calls it.
 * Requests are untrusted. No I/O. */
#pragma once

#include "edge/decide/decision.h"

typedef struct AwsSigner AwsSigner;

/* `settings` is the "aws" of an AgentGrant. `secrets`, of Secret, has the keys, and must outlive
 * the result. */
AwsSigner *aws_signer_new(json_t *settings, const GPtrArray *secrets, GError **error);

/* Whether the request is one to sign. `signer` may be NULL. */
bool aws_signer_is_for(const AwsSigner *signer, const Decision *decision);

/* Signs `request`, whose whole body is `body`, and has the keys scrubbed from the response. The
 * host, the target and the signed fields must not change afterwards. */
void aws_signer_sign(const AwsSigner *signer, HttpHead *request, Span body, Decision *decision);
