/* For --personal: lets a run use the packages that the user has downloaded already, for Go, Cargo,
 * Maven, pnpm and Playwright. Each cache is an overlay, so what the run adds to it is thrown away.
 * Only the directories of packages are shown, never the settings and tokens beside them. */
#pragma once

#include "run/inside/contents.h"

/* The part of a PackageCaches' `dir` that the run writes to. */
#define PACKAGE_CACHES_WRITTEN "upper"

typedef struct {
    Policy *policy; /* gets a note of each cache */
    const Identity *identity;
    const char *state; /* Postern's state directory */
    const char *dir;   /* where to make a host directory for the overlays' own files */
    bool has_setup;    /* a setup command has installed the run's dependencies */
} PackageCaches;

/* Adds the caches that the user has to `contents`, which must be complete otherwise. A cache that
 * the setup has filled takes precedence. */
bool package_caches_add(const PackageCaches *caches, Contents *contents, GError **error);
