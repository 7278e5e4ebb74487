/* Builds the edge's shared state (proxy.h) from the settings that the supervisor sent, which are
 * trusted and are described in protocol.h. main.c calls proxy_open(), gives up its access to files
 * (confine.h), and then calls proxy_configure(). A Proxy lasts until the process exits. */
#pragma once

#include "edge/proxy.h"

/* Does the part of the set-up that reads files, and so must come before confinement: loads the
 * certificate authority, and calls proxy_open_loop(). *proxy starts zeroed. */
bool proxy_open(Proxy *proxy, json_t *settings, GError **error);

/* Makes only the event loop and the DNS resolvers, which need no settings. */
bool proxy_open_loop(Proxy *proxy, GError **error);

/* Loads the run's policy and starts the services that enforce it. `secrets`, of Secret, must
 * outlive the proxy. */
bool proxy_configure(Proxy *proxy, json_t *settings, const GPtrArray *secrets, GError **error);
