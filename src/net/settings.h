/* The operator's settings, as postern-forge and postern-vault have them: who we are, and how hosts
 * are reached. */
#pragma once

#include "base/json.h"
#include "policy/egress/mapping.h"
#include "policy/forge/remote.h"

typedef struct {
    const char *host;
    const char *app_id; /* both of these, or neither */
    char *key_file;
    char *issuer;       /* where a worker gets its tokens instead; or NULL */
    GArray *mappings;   /* of Mapping */
    char *ca_file;      /* in place of the system's file of roots; or NULL */
    bool has_roots_dir; /* libcurl finds the system's by hash, and need not read them all */
    void *curl;
    GPtrArray *tokens; /* of text: each that this process has held, to be kept out of its answer */
} NetSettings;

/* Borrows from `settings`. */
bool net_settings_init(NetSettings *net, const json_t *settings, const char *scratch_dir,
                       GError **error);
void net_settings_clear(NetSettings *net);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NetSettings, net_settings_clear)

/* The mapping for this host, or NULL. */
const Mapping *net_settings_mapping(const NetSettings *net, const Host *host, uint16_t port);

/* The request's "repository", which must be on GitHub. */
Remote *net_settings_remote(const NetSettings *net, const json_t *request, GError **error);
