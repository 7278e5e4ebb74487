/* The origins at which browsers reach the server: one for the dashboard, and one for each
 * preview. A preview is a web application inside a thread, which the server exposes at a host
 * name of its own, so that its untrusted pages never share the dashboard's origin. Does no I/O. */
#pragma once

#include "base/error.h"

typedef struct {
    char *origin; /* the dashboard's origin, or NULL if the server cannot know it */
    /* A preview's origin is the scheme, then a label that is the preview's id, then the suffix.
     * Both members are NULL if previews are off. The scheme includes its "://". */
    char *preview_scheme;
    char *preview_suffix; /* such as ".preview.example.com" */
} Site;

/* Fills in `site`. `public_url` and `preview_url` are the values of --public-url and
 * --preview-url, or NULL. If `listen_url` is plain HTTP on loopback, both have defaults. */
bool site_init(Site *site, const char *listen_url, const char *public_url, const char *preview_url,
               GError **error);
void site_clear(Site *site);

/* Returns the origin of the preview whose id is `label`, as a new string. */
char *site_preview_origin(const Site *site, const char *label);

/* Returns the label in `host`, a Host header, as a new lower-case string. Returns NULL if the
 * host is not under the previews' suffix. */
char *site_preview_label(const Site *site, const char *host);

/* Checks that `url` has no path, and returns it as a browser would write the origin. The URL
 * must be HTTPS or on loopback: a browser keeps no Secure cookie from any other, and a worker
 * sends no token to any other. */
char *site_read_origin(const char *url, GError **error);
