/* The preview gateway, which handles every request to a preview's host name. A preview is a web
 * application that runs inside a thread, and that members open in a browser. The gateway checks
 * the client's pass (pass.h) and origin, and then forwards the request to the application. No
 * request to such a host name ever reaches the API or the dashboard. */
#pragma once

#include "server/http/router.h"

/* The path, on a preview's origin, where a browser exchanges its ?ticket= for a cookie. */
#define GATEWAY_ENTRY "/.postern/enter"

/* The route that http.c uses for all those requests, whatever their method and path. */
extern const Route gateway_route;

/* The API's handlers for previews, for router_new(). */
extern const NamedHandler api_previews[];
