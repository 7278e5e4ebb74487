/* Asks postern-forge for one operation. Each is a fresh process, which gets its own token, and
 * revokes it before it answers. Only "token" gives one out, and that one only reads; and "lend",
 * which is for a server. Links no HTTP library.
 *
 *   operation      request                                     answer
 *   token          repositories                                a grant with "value"
 *   status         repositories                                a grant; see github/token.h
 *   lend           repository, purpose, perhaps login          the same, with "login"
 *   topic          repository, number, pull, logins            see github/topics.h
 *   revoke         repository, token                           {}
 *   survey         a place, branches or mirror                 default, heads {NAME: ID}
 *   push           a place, branch, old, new                   outcome, reason
 *   graphql        repository, query, variables, and
 *                  a read token or a purpose                   data
 *   pull_request   repository, branch, base, title, body,
 *                  draft, run                                  number, url, action
 *   pull           repository, number                          see github/reviews.h
 *   review         repository, number, head, marker, body,
 *                  comments, fallback                          outcome, url
 *
 * A place is "repository", which is any URL of git's, "git_dir", which is Postern's own, and
 * perhaps "user_dir", the repository whose transport settings apply where there is no token. */
#pragma once

#include "policy/config/config.h"

/* {"host", "app_id", "key_file", "connect_to", "upstream_cas", "links"}, or on a worker an
 * "issuer" in place of the App; it has no secret. Members
 * that `config` does not set are taken from `earlier`, which may be NULL. */
json_t *forge_settings(const Config *config, const json_t *earlier);

typedef struct {
    json_t *settings;
    const char *scratch_dir;
    int stop_fd; /* as in HelperCall */
} Forge;

/* Takes `request`. */
json_t *forge_ask(const Forge *forge, const char *operation, json_t *request, GError **error);

/* The setting github.host, or its default. */
const char *forge_host(const Forge *forge);
