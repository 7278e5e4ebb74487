/* All that comes for a preview's origin. None of it reaches the API or the dashboard. */
#pragma once

#include "server/http/router.h"

#define GATEWAY_ENTRY "/.postern/enter" /* with ?ticket= */

extern const Route gateway_route;
extern const NamedHandler api_previews[];
