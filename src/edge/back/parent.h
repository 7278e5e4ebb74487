/* Asks a parent proxy for a tunnel, with CONNECT (RFC 9110 section 9.3.6). A parent proxy is the
 * HTTP proxy, named by a variable such as $HTTPS_PROXY, through which this machine reaches the
 * Internet. dial.c calls this. The proxy's answer is untrusted. No I/O. */
#pragma once

#include "base/secret.h"
#include "edge/decide/refusal.h"
#include "http/h1.h"
#include "policy/egress/parent_proxy.h"

/* Appends to `out` the request for a tunnel to `host` and `port`. `login` is the USER:PASSWORD for
 * the proxy, or NULL. */
void parent_write_request(GString *out, const Host *host, uint16_t port, const Secret *login);

/* Consumes the proxy's answer from the front of *in. Returns H1_HEAD if the tunnel is open,
 * H1_NEED_MORE if the answer is incomplete, or H1_INVALID with `refusal` set. The proxy's text
 * could repeat the login, so a refusal quotes only the status code. */
H1Event parent_take_answer(const ParentProxy *parent, H1Parser *parser, Span *in, Refusal *refusal);
