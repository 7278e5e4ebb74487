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
