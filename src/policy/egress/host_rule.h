/* Parses one entry of the `allow` or `ask.hosts` setting, and turns it into a rule or a tunnel of
 * the network policy. The entry may come from a flag, the user's config or a repository;
 * config/trust.h decides whether a repository's entry is applied. This module does no I/O. */
#pragma once

#include "policy/config/config.h"
#include "policy/egress/egress.h"

/* The parser of these keys, for config_keys.c. setting->text may be HOST[:PORT], "METHODS
 * HOST/PATH", tls://HOST[:PORT] or tcp://HOST:PORT. The text is reduced to the host and port. The
 * rest moves to setting->details, in the form that a YAML map would have: "routes", "inspect":
 * false for tls://, or "tcp": true. */
bool host_rule_parse(Setting *setting, GError **error);

/* Adds a parsed entry to `egress`. The rule is read-only if the details have "read-only". */
bool host_rule_grant(Egress *egress, const Setting *setting, GError **error);

/* Returns the value of --allow that parses to `setting`, which has at most one route. */
char *host_rule_print(const Setting *setting);

/* Whether `entry` names all that `rule` does, which has at most one route. */
bool host_rule_includes(const Setting *entry, const Setting *rule);
