/* Looks up the addresses of upstream servers without blocking the edge's event loop, through
 * c-ares. dial.c calls it, and checks each address, since DNS answers are untrusted. Queries from
 * the sandbox never come here: front/dns_server.h answers those. */
#pragma once

#include "base/error.h"
#include "policy/egress/address.h"

#include <event2/event.h>
#include <glib.h>

typedef struct Resolver Resolver;
typedef struct Lookup Lookup;

/* Reports the result of a lookup. `addresses`, of Address, is borrowed. If the array is empty,
 * `problem` says why. */
typedef void (*LookupDone)(void *owner, const GArray *addresses, const char *problem);

typedef enum {
    RESOLVE_EXACT,  /* looks up each name as it is given */
    RESOLVE_SEARCH, /* also tries the machine's search domains; never for a name that a run chose */
} ResolverMode;

/* Reads the machine's DNS settings, so call it before confine_process(). The files and system calls
 * that c-ares needs differ between its releases, and some releases silently drop every setting if
 * one file is hidden. Never returns NULL: if the set-up fails, each lookup of a name fails. */
Resolver *resolver_new(struct event_base *base, ResolverMode mode);

/* The addresses of the DNS servers that a lookup would ask, or NULL if the set-up failed. */
char **resolver_servers(Resolver *resolver, GError **error);

/* Looks up `node`, which is a name or an address; an address resolves to itself. `done` is called
 * once with `owner`, later, from the event loop. The Lookup is freed after that call. */
Lookup *resolver_look_up(Resolver *resolver, const char *node, LookupDone done, void *owner);

/* Calls `done` as resolver_look_up() does, with 127.0.0.1 and ::1. No query is sent. */
Lookup *resolver_look_up_loopback(Resolver *resolver, LookupDone done, void *owner);

/* Ensures that the lookup's `done` is never called. The Lookup frees itself later. */
void lookup_cancel(Lookup *lookup);
