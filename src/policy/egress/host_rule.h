/* One entry of `allow`, as a flag or as a map in a file. Pure. */
#pragma once

#include "policy/config/config.h"
#include "policy/egress/egress.h"

/* For the table of keys. Besides HOST[:PORT], the text may be "METHODS HOST/PATH",
 * tls://HOST[:PORT] or tcp://HOST:PORT. It is left as the host alone, and the rest joins the
 * details as a map would have it: "routes", "inspect": false or "tcp": true. */
bool host_rule_parse(Setting *setting, GError **error);

bool host_rule_grant(Egress *egress, const Setting *setting, GError **error);
