/* The packages that a lockfile takes from a public registry by name and version. Those that it
 * gives a URL for are left to whoever reads its URLs. */
#pragma once

#include "policy/packages/lockfile/walk.h"
#include "policy/packages/package.h"

#define LISTING_CRATES_IO "registry+https://github.com/rust-lang/crates.io-index"

typedef struct {
    GString *lines; /* as locked_print() writes them */
    /* The entry being read, which is known by the place of its key. */
    const char *entry;
    Ecosystem ecosystem;
    Span name;
    Span version;
    bool elsewhere; /* it has a source of its own */
    bool public;    /* and that is the public registry after all */
} Listing;

/* Is called for each value of the file. */
typedef void (*ListingFormat)(Listing *listing, const Walk *walk, Span value);

ListingFormat listing_format_named(const char *name);

/* Ends the last entry. */
void listing_finish(Listing *listing);
