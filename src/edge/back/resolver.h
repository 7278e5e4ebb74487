/* Name lookups for upstream connections, through c-ares. */
#pragma once

#include "base/error.h"
#include "policy/egress/address.h"

#include <event2/event.h>
#include <glib.h>

typedef struct Resolver Resolver;
typedef struct Lookup Lookup;

/* `addresses`, of Address, is borrowed. If it is empty, `problem` says why. */
typedef void (*LookupDone)(void *owner, const GArray *addresses, const char *problem);

typedef enum {
    RESOLVE_EXACT,
    RESOLVE_SEARCH, /* with the machine's search domains: never for a name that a run chose */
} ResolverMode;

/* Reads the machine's settings, so call it before confine_process(). Which files and system calls
 * that takes depends on the release of c-ares, and some releases drop every setting, without an
 * error, if one file is hidden. If the set-up fails, so does each lookup of a name. */
Resolver *resolver_new(struct event_base *base, ResolverMode mode);

/* The addresses of the servers that a lookup would ask; or NULL if the set-up failed. */
char **resolver_servers(Resolver *resolver, GError **error);

/* Looks up `node`; an address gives itself. `done` is called once,
 * later, from the event loop, and that is the end of the lookup. */
Lookup *resolver_look_up(Resolver *resolver, const char *node, LookupDone done, void *owner);

/* The same for this machine: 127.0.0.1 and ::1, with no query. */
Lookup *resolver_look_up_loopback(Resolver *resolver, LookupDone done, void *owner);

void lookup_cancel(Lookup *lookup);
