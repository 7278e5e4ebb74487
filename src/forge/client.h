/* Runs postern-forge, the helper program that talks to a forge (a git host, such as GitHub) for the
 * supervisor, the commands and the server. Each operation is a fresh process, which gets its own
 * token and revokes it before it answers. So callers never hold the GitHub App's key, and link no
 * HTTP library. Only two operations give a token out: "token", and "lend", which is for a server.
 *
 * Requests and answers are JSON objects. A "repository" is a URL.
 *
 *   operation     what it does                     request                       answer: see
 *   token         gets a token for reading         repositories                  github/token.h
 *   status        describes the credential         repositories                  github/token.h
 *   lend          gets an App token for a worker   repository, purpose, [login]  github/token.h
 *   revoke        revokes a token                  repository, token             {}
 *   survey        lists and fetches branches       PLACE, branches or mirror     transport.h
 *   push          pushes one branch                PLACE, branch, old, new       transport.h
 *   graphql       sends one GraphQL request        repository, query, variables, {data}
 *                                                  token or purpose
 *   topic         reads an issue or pull request   repository, number, pull,     github/topics.h
 *                                                  logins
 *   pull_request  opens or updates one             repository, branch, base,     github/pulls.h
 *                                                  title, body, draft, run
 *   pull          reads one, for a review          repository, number            github/reviews.h
 *   review        posts a review                   repository, number, head,     github/reviews.h
 *                                                  marker, body, comments,
 *                                                  fallback
 *
 * The first three answer with a Token's `grant`. "token" and "lend" add the token as "value", and
 * "status" and "lend" add the account's "login".
 *
 * PLACE stands for three members: "repository", here any URL that git takes; "git_dir", a git
 * directory of Postern's own to work in; and optionally "user_dir", the user's repository, whose
 * SSH and HTTP settings apply if there is no token. */
#pragma once

#include "policy/config/config.h"

/* Returns the settings that the helper needs, which hold no secret: {"host", "app_id", "key_file",
 * "connect_to", "upstream_cas", "links"}. On a worker, "issuer" says where to ask for tokens, in
 * place of the App's two members. Members that `config` does not set are taken from `earlier`, a
 * previous result, which may be NULL. */
json_t *forge_settings(const Config *config, const json_t *earlier);

/* On a worker, the socket in the issuer's directory through which a job asks the server for tokens.
 * It takes the messages "token", "return" and "login"; see worker/report.h. */
#define FORGE_ISSUER_SOCKET "issuer"

typedef struct {
    json_t *settings;        /* from forge_settings() */
    const char *scratch_dir; /* where the helper may write temporary files */
    int stop_fd;             /* lets the caller stop the helper early; see HelperCall */
} Forge;

/* Carries out one operation from the table above, waits for it, and returns its answer. Takes
 * `request`. */
json_t *forge_ask(const Forge *forge, const char *operation, json_t *request, GError **error);

/* The setting github.host, or its default. */
const char *forge_host(const Forge *forge);
