/* An interceptor (interceptor.h) that reads a request in whole, and judges it, before any of it is
 * sent. It holds three kinds of request: those to an MCP server, whose body names a tool that may
 * not be allowed, those that need a person's approval, and those whose signature for AWS covers the
 * body. Requests are untrusted. The edge sends its own copy of the body, so the client cannot
 * change it after it was judged or approved. */
#pragma once

#include "edge/exchange.h"

/* Makes the interceptor for an allowed request, or returns NULL if the request is of none of those
 * kinds. Every argument must outlive the result. */
Interceptor *held_call_new(Proxy *proxy, Exchange *exchange, HttpHead *request, Decision *decision);
