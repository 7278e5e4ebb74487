/* Finds one container image in an OCI image layout (a directory such as `skopeo copy` writes), and
 * copies it out for root_store.c to unpack. The layout is untrusted: no symlink in it is followed,
 * and only its JSON is parsed here, within a size limit and after the blob's digest has been
 * checked. */
#pragma once

#include "policy/config/rootfs.h"
#include "sandbox/identity.h"

/* The tag that the image has in a layout that oci_image_copy() made. */
#define OCI_COPY_TAG "image"

enum {
    OCI_JSON_BYTES_MAX = 1 << 20,
    OCI_LAYERS_MAX = 256,
    OCI_ENV_BYTES_MAX = 64 << 10,
};

typedef struct {
    int layout_fd; /* the layout's directory; borrowed */
    char *digest;  /* of the manifest, which in turn has the digests of the config and the layers */
    json_t *manifest;
    char **env; /* the image's variables, as NAME=VALUE */
} OciImage;

/* Whether the directory has the file that marks an OCI image layout. */
bool oci_is_layout(int dir_fd);

/* Fills in `image` with the image that has the tag or digest in `name`, if it gives one, and is for
 * this machine's architecture. Fails if there is no such image, or more than one. The caller clears
 * `image` in either case. */
bool oci_image_find(OciImage *image, int layout_fd, const RootfsName *name, GError **error);

/* Creates a layout at `dir` that has only this image, and that belongs to `identity`. Fails if that
 * takes over `bytes_max`. The digests of the layers are not checked. */
bool oci_image_copy(const OciImage *image, const char *dir, const Identity *identity,
                    uint64_t bytes_max, GError **error);

void oci_image_clear(OciImage *image);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OciImage, oci_image_clear)
