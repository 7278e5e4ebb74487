/* Where browsers find the server: the dashboard's origin, and one for each preview. Pure. */
#pragma once

#include "base/error.h"

typedef struct {
    char *origin; /* of the dashboard; NULL if the server cannot know it */
    /* A preview's origin is its scheme, its label and the suffix. Both NULL if there are none. */
    char *preview_scheme; /* with its "://" */
    char *preview_suffix; /* such as ".preview.example.com" */
} Site;

/* The two that the operator gave may be NULL. With `listen_url` on loopback they have defaults. */
bool site_init(Site *site, const char *listen_url, const char *public_url, const char *preview_url,
               GError **error);
void site_clear(Site *site);

char *site_preview_origin(const Site *site, const char *label);

/* What precedes the suffix in a Host field, in lower case; NULL if it is no preview's. */
char *site_preview_label(const Site *site, const char *host);

/* A URL with no path, as a browser writes it. It is HTTPS or on loopback, since a browser keeps no
 * Secure cookie from any other, and a worker sends no token to one. */
char *site_read_origin(const char *url, GError **error);
