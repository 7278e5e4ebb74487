/* Builds a Java trust store in memory, in JKS, the format that every JDK reads. ca_trust.c uses it
 * to make Java programs in a sandbox trust the edge's CA. No I/O. */
#pragma once

#include <glib.h>

/* Returns a keystore that trusts `certificates`, an array of GBytes in DER. Its password is Java's
 * default, "changeit". */
GBytes *java_keystore_make(const GPtrArray *certificates);
