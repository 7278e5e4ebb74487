/* From the setting `rootfs` to a tree on the host. An image is unpacked once, by umoci in a
 * sandbox, and kept in the cache under its digest. */
#pragma once

#include "model/observer.h"
#include "policy/config/rootfs.h"

/* Fills in *root, which stays empty if the config asks for none. With no `observer` nothing is
 * unpacked, and an image has no `dir`. The caller has a cache_hold(). `private_dir` is that of
 * the CredentialSource: a root that contains it is refused. */
bool root_store_open(const char *state, const char *private_dir, const Config *config,
                     const Observer *observer, Rootfs *root, GError **error);
