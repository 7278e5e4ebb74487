/* Lists the packages that a lockfile takes from a public registry by name and version, for
 * `--registries locked`. scan.c passes each value of the untrusted file to the ListingFormat for
 * that kind of lockfile. A package that the lockfile gives a URL for is not listed here: scan.c
 * finds it from the URL. This module does no I/O. */
#pragma once

#include "policy/packages/lockfile/walk.h"
#include "policy/packages/package.h"

/* How Cargo.lock names crates.io as the source of a package. */
#define LISTING_CRATES_IO "registry+https://github.com/rust-lang/crates.io-index"

/* The state of reading one lockfile. It starts with `lines` set and the rest zeroed. */
typedef struct {
    GString *lines; /* the output, as locked_print() writes it */
    /* Identifies the package entry being read, by the position of its key in the file. The
     * remaining members describe that entry. */
    const char *entry;
    Ecosystem ecosystem;
    Span name;
    Span version;
    bool elsewhere; /* the entry names a source of its own */
    bool public;    /* that source is the public registry after all */
} Listing;

/* Is called for each value of the file, with `walk` holding the keys that lead to it. */
typedef void (*ListingFormat)(Listing *listing, const Walk *walk, Span value);

/* Returns the format that data/registries.json calls `name`, which must exist. */
ListingFormat listing_format_named(const char *name);

/* Completes the last entry. Call it at the end of the file. */
void listing_finish(Listing *listing);
