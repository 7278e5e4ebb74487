/* The root that a run has in place of the host's, and how one is named. Pure. */
#pragma once

#include "policy/config/config.h"

#define ROOTFS_NONE "none"
#define ROOTFS_HASH "sha256:"

/* PATH, PATH:TAG or PATH@sha256:HEX. */
typedef struct {
    char *path;
    const char *tag; /* these two borrow from the text, and may be NULL */
    const char *digest;
} RootfsName;

/* All NULL for the host's root. */
typedef struct {
    char *path;   /* of the directory or the layout, resolved */
    char *digest; /* of an image's manifest */
    char *key;    /* of an image in the cache */
    char *dir;    /* the tree on the host, once it is there */
    char **env;   /* an image's own */
} Rootfs;

RootfsName rootfs_name_split(const char *text);
void rootfs_name_clear(RootfsName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RootfsName, rootfs_name_clear)

bool rootfs_is_digest(const char *text);

/* For the table of keys: a name; and a path alone. */
bool rootfs_parse_name(Setting *setting, GError **error);
bool rootfs_parse_path(Setting *setting, GError **error);

/* The setting in force, or NULL for the host's root. */
const Setting *rootfs_wanted(const Config *config);

/* Whether the operator lets anyone ask for the root that `request` names. */
bool rootfs_is_offered(const Config *config, const Setting *request);

/* {"path", and for an image "digest" and "key"}, or NULL. */
json_t *rootfs_to_json(const Rootfs *root);

void rootfs_clear(Rootfs *root);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rootfs, rootfs_clear)
