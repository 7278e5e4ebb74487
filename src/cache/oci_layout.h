/* One image of an OCI image layout. The layout is untrusted: no symlink in it is followed, and only
 * its bounded JSON is parsed here, each blob after its digest has been checked. */
#pragma once

#include "policy/config/rootfs.h"
#include "sandbox/identity.h"

/* That of the image in a copy. */
#define OCI_COPY_TAG "image"

enum {
    OCI_JSON_BYTES_MAX = 1 << 20,
    OCI_LAYERS_MAX = 256,
    OCI_ENV_BYTES_MAX = 64 << 10,
};

typedef struct {
    int layout_fd; /* borrowed */
    char *digest;  /* of the manifest, which names all the rest */
    json_t *manifest;
    char **env;
} OciImage;

bool oci_is_layout(int dir_fd);

/* The one for this machine among those that `name` means. None, or several, is an error. */
bool oci_image_find(OciImage *image, int layout_fd, const RootfsName *name, GError **error);

/* Makes a layout at `dir` that has this image alone, and that the run's user can read. Its layers
 * are not checked. */
bool oci_image_copy(const OciImage *image, const char *dir, const Identity *identity,
                    uint64_t bytes_max, GError **error);

void oci_image_clear(OciImage *image);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OciImage, oci_image_clear)
