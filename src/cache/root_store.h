/* Turns the setting `rootfs` into the host directory that a sandbox gets as its root file system.
 * The setting names either such a directory, or a container image in an OCI layout. An image is
 * untrusted, so the program umoci unpacks it in a sandbox of its own. The result is kept in the
 * cache under the image's digest. */
#pragma once

#include "model/observer.h"
#include "policy/config/rootfs.h"

/* Fills in *root, which stays empty if the config has no `rootfs`. The caller must have a
 * cache_hold(). If `observer` is NULL, an image is only identified and not unpacked, so `root->dir`
 * stays NULL. A directory is refused if it contains something that no run may see: the user's home,
 * a key, or `private_dir`, which if NULL is the state directory. */
bool root_store_open(const char *state, const char *private_dir, const Config *config,
                     const Observer *observer, Rootfs *root, GError **error);
