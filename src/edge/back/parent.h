/* Asks a parent proxy for a tunnel (RFC 9110 section 9.3.6). No I/O. */
#pragma once

#include "base/secret.h"
#include "edge/decide/refusal.h"
#include "http/h1.h"
#include "policy/egress/parent_proxy.h"

/* `login` is USER:PASSWORD, or NULL. */
void parent_write_request(GString *out, const Host *host, uint16_t port, const Secret *login);

/* Takes the answer off the front of *in: H1_HEAD if the tunnel is open, H1_NEED_MORE, or H1_INVALID
 * with `refusal` set. The proxy's words may repeat the login, so only its status is used. */
H1Event parent_take_answer(const ParentProxy *parent, H1Parser *parser, Span *in, Refusal *refusal);
