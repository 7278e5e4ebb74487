/* Works out which package a request to a public registry asks for, from the path of its URL. Each
 * registry host arranges its URLs in its own way, its "layout". With `--registries locked`, the
 * edge uses this to allow only the packages in the repository's lockfiles, and the lockfile scanner
 * uses it on download URLs. Paths are not trusted. This module does no I/O. */
#pragma once

#include "policy/packages/package.h"

typedef enum {
    URL_LAYOUT_UNKNOWN, /* not a path that an installer needs */
    URL_LAYOUT_COMMON,  /* a path that belongs to no package, such as Cargo's /config.json */
    URL_LAYOUT_PACKAGE, /* the metadata or a file of one package */
} UrlLayoutResult;

typedef struct UrlLayout UrlLayout;

/* Returns the layout that data/registries.json calls `name`, such as "npm", or NULL. */
const UrlLayout *url_layout_named(const char *name);
const char *url_layout_name(const UrlLayout *layout);

/* Classifies `path`, which is percent-encoded and has no query. For URL_LAYOUT_PACKAGE, it fills in
 * `package`. */
UrlLayoutResult url_layout_read(const UrlLayout *layout, Span path, Package *package);
