/* Describes the root file system that --rootfs gives a run in place of the host's: a directory, or
 * an image in an OCI layout on this machine. config_keys.c uses this module to parse the setting,
 * trust.c to judge a repository's request for one, and the supervisor to record the result. It does
 * no I/O. */
#pragma once

#include "policy/config/config.h"

/* The value of the setting that selects the host's root. */
#define ROOTFS_NONE "none"
#define ROOTFS_HASH "sha256:"

/* The parts of a setting of the form PATH, PATH:TAG or PATH@sha256:HEX. */
typedef struct {
    char *path;
    /* `tag` and `digest` point into the setting's text, and may be NULL */
    const char *tag;
    const char *digest;
} RootfsName;

/* The root that a run uses. Every member is NULL for the host's root. */
typedef struct {
    char *path;   /* the resolved path of the directory or the OCI layout */
    char *digest; /* for an image: the digest of its manifest */
    char *key;    /* for an image: its name in Postern's cache */
    char *dir;    /* the host directory with the files, once an image has been unpacked */
    char **env;   /* the variables that an image sets */
} Rootfs;

RootfsName rootfs_name_split(const char *text);
void rootfs_name_clear(RootfsName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RootfsName, rootfs_name_clear)

/* Whether `text`, which may be NULL, is "sha256:" and 64 hexadecimal digits in lower case. */
bool rootfs_is_digest(const char *text);

/* The parser of the key `rootfs`, for config_keys.c. */
bool rootfs_parse_name(Setting *setting, GError **error);

/* The parser of the key `rootfs_ceiling`, which takes a path with no tag or digest. */
bool rootfs_parse_path(Setting *setting, GError **error);

/* Returns the `rootfs` setting in force, or NULL if the run is to have the host's root. */
const Setting *rootfs_wanted(const Config *config);

/* Whether the path in `request` is in the user's `rootfs_ceiling`, the list of roots that any
 * repository may ask for without being trusted. */
bool rootfs_is_offered(const Config *config, const Setting *request);

/* Returns {"path"}, with "digest" and "key" for an image, or NULL for the host's root. */
json_t *rootfs_to_json(const Rootfs *root);

void rootfs_clear(Rootfs *root);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rootfs, rootfs_clear)
