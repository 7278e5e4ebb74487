/* The settings for the network requests that Postern makes itself, in postern-forge, postern-vault
 * and the server: which GitHub App it acts as, how hosts are reached, and which TLS roots are
 * trusted. They come from the user's configuration, by way of forge_settings(), and are trusted. */
#pragma once

#include "base/json.h"
#include "policy/egress/mapping.h"
#include "policy/forge/remote.h"

typedef struct {
    const char *host;   /* GitHub's HOST[:PORT] */
    const char *app_id; /* the GitHub App's id; NULL if there is no App */
    char *key_file;     /* the path of the App's private key; set if and only if `app_id` is */
    char *issuer;       /* on a worker, where to ask for tokens in place of an App; else NULL */
    GArray *mappings;   /* of Mapping: the --connect-to rules */
    char *ca_file;      /* a file of roots to use in place of the system's file; or NULL */
    bool has_roots_dir; /* libcurl finds system roots in a directory, and needs no file */
    void *curl;         /* the libcurl handle, which keeps connections open between requests */
    GPtrArray *tokens;  /* of strings: the tokens to keep out of this process's answer */
} NetSettings;

/* Fills in *net from the JSON `settings`, and borrows from it. Extra trust roots are gathered into
 * a file in `scratch_dir`. Clear *net even after a failure. */
bool net_settings_init(NetSettings *net, const json_t *settings, const char *scratch_dir,
                       GError **error);
void net_settings_clear(NetSettings *net);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NetSettings, net_settings_clear)

/* The first --connect-to rule that covers `host` and `port`, or NULL. */
const Mapping *net_settings_mapping(const NetSettings *net, const Host *host, uint16_t port);

/* Parses the URL in the member "repository" of `request`. Fails unless it is on GitHub. */
Remote *net_settings_remote(const NetSettings *net, const json_t *request, GError **error);
