/* A trust store in JKS, the format that every JDK reads. Pure. */
#pragma once

#include <glib.h>

/* `certificates` are GBytes in DER. The password is Java's usual one, "changeit". */
GBytes *java_keystore_make(const GPtrArray *certificates);
