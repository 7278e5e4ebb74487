#include "cache/oci_layout.h"

#include "base/fd.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define MARK "oci-layout"
#define INDEX "index.json"
#define BLOBS "blobs/sha256"
#define TAG_KEY "org.opencontainers.image.ref.name"
#ifdef __aarch64__
#define ARCHITECTURE "arm64"
#else
#define ARCHITECTURE "amd64"
#endif

enum {
    INDEX_DEPTH_MAX = 4,
    TAGS_SHOWN_MAX = 10,
};

bool oci_is_layout(int dir_fd)
{
    return faccessat(dir_fd, MARK, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static int open_plain(int layout_fd, const char *path, struct stat *info, GError **error)
{
    AUTO_CLOSE int fd = open_beneath(layout_fd, path, O_RDONLY | O_NONBLOCK, NULL);
    if (fd < 0 && errno != ELOOP)
        error_set_errno(error, "cannot read %s", path);
    else if (fd < 0 || fstat(fd, info) < 0 || !S_ISREG(info->st_mode))
        error_set(error, "%s must be a plain file, with no symlink on the way to it", path);
    else
        return take_fd(&fd);
    return -1;
}

static char *blob_path(const char *digest, GError **error)
{
    if (rootfs_is_digest(digest))
        return g_strconcat(BLOBS "/", digest + strlen(ROOTFS_HASH), NULL);
    error_set(error, "\"%.80s\" is not a SHA-256 digest", digest ?: "");
    return NULL;
}

static bool check_digest(const GString *text, const char *digest, GError **error)
{
    g_autofree char *found =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text->str, text->len);
    return g_str_equal(found, digest + strlen(ROOTFS_HASH)) ||
           fail(error, "the file's content does not match its digest");
}

/* Reads the blob with this digest, or the layout's own index if `digest` is NULL. */
static json_t *read_json(int layout_fd, const char *digest, GError **error)
{
    g_autofree char *path = digest ? blob_path(digest, error) : g_strdup(INDEX);
    AUTO_CLOSE int fd = path ? open_plain(layout_fd, path, &(struct stat){0}, error) : -1;
    if (fd < 0)
        return NULL;
    g_autoptr(GString) text = fd_read_all(fd, OCI_JSON_BYTES_MAX, error);
    json_t *value = text && (!digest || check_digest(text, digest, error))
                        ? json_parse(span_of_string(text), error)
                        : NULL;
    if (!value)
        g_prefix_error(error, "%s: ", path);
    return value;
}

static const char *digest_of(const json_t *descriptor)
{
    return json_get_text(descriptor, "digest");
}

static const char *tag_of(const json_t *descriptor)
{
    return json_get_string(json_object_get(descriptor, "annotations"), TAG_KEY);
}

static bool suits_machine(const json_t *platform)
{
    return g_str_equal(json_get_string(platform, "os") ?: "linux", "linux") &&
           g_str_equal(json_get_string(platform, "architecture") ?: ARCHITECTURE, ARCHITECTURE);
}

static void append_tags(GString *text, const json_t *listed)
{
    unsigned shown = 0;
    for (size_t i = 0; i < json_array_size(listed) && shown < TAGS_SHOWN_MAX; i++)
        if (tag_of(json_array_get(listed, i)))
            g_string_append_printf(text, "%s%.80s", shown++ ? ", " : "\navailable tags: ",
                                   tag_of(json_array_get(listed, i)));
}

/* The digest of the one entry of an index that has `tag`, if that is given, and can run here. */
static char *choose(const json_t *index, const char *tag, GError **error)
{
    const json_t *listed = json_object_get(index, "manifests");
    const char *chosen = NULL;
    bool is_ambiguous = false;
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *each = json_array_get(listed, i);
        if ((tag && g_strcmp0(tag, tag_of(each)) != 0) ||
            !suits_machine(json_object_get(each, "platform")))
            continue;
        is_ambiguous |= chosen && !g_str_equal(chosen, digest_of(each));
        chosen = digest_of(each);
    }
    if (chosen && !is_ambiguous)
        return g_strdup(chosen);
    g_autoptr(GString) text = g_string_new(
        chosen ? "the layout has several images; name one as PATH:TAG or PATH@" ROOTFS_HASH "DIGEST"
               : "the layout has no such image for linux/" ARCHITECTURE);
    append_tags(text, listed);
    error_set(error, "%s", text->str);
    return NULL;
}

static bool read_config(OciImage *image, GError **error)
{
    g_autoptr(json_t) config =
        read_json(image->layout_fd, digest_of(json_object_get(image->manifest, "config")), error);
    if (!config)
        return false;
    if (!suits_machine(config))
        return fail(error, "the image is for %.20s/%.20s, and this machine is linux/" ARCHITECTURE,
                    json_get_string(config, "os") ?: "linux",
                    json_get_string(config, "architecture") ?: ARCHITECTURE);
    image->env = json_to_strv(json_object_get(json_object_get(config, "config"), "Env"));
    size_t bytes = 0;
    for (char **entry = image->env; *entry; entry++) {
        if (!strchr(*entry, '=') || **entry == '=')
            return fail(error, "the image's Env has \"%.80s\", which is not NAME=VALUE", *entry);
        bytes += strlen(*entry) + 1;
    }
    return bytes <= OCI_ENV_BYTES_MAX ||
           fail(error, "the image's Env is over the limit of %d bytes", OCI_ENV_BYTES_MAX);
}

bool oci_image_find(OciImage *image, int layout_fd, const RootfsName *name, GError **error)
{
    *image = (OciImage){layout_fd, g_strdup(name->digest)};
    image->manifest = read_json(layout_fd, image->digest, error);
    for (int depth = 0;
         image->manifest && (!image->digest || json_object_get(image->manifest, "manifests"));
         depth++) {
        if (depth == INDEX_DEPTH_MAX)
            return fail(error, "the layout's indexes are nested over %d deep", INDEX_DEPTH_MAX);
        g_free(image->digest);
        if (!(image->digest = choose(image->manifest, depth == 0 ? name->tag : NULL, error)))
            return false;
        json_decref(image->manifest);
        image->manifest = read_json(layout_fd, image->digest, error);
    }
    if (json_array_size(json_object_get(image->manifest, "layers")) > OCI_LAYERS_MAX)
        return fail(error, "the image has over %d layers", OCI_LAYERS_MAX);
    return image->manifest && read_config(image, error);
}

typedef struct {
    int from_fd, to_fd;
    const Identity *identity;
    uint64_t bytes_left;
} Copy;

static int create(const Copy *copy, const char *path, GError **error)
{
    AUTO_CLOSE int fd = open_beneath(copy->to_fd, path, O_WRONLY | O_CREAT | O_TRUNC, error);
    return fd >= 0 && identity_give(copy->identity, fd, error) ? take_fd(&fd) : -1;
}

static bool write_json(const Copy *copy, const char *path, json_t *value, GError **error)
{
    g_autoptr(json_t) owned = value;
    g_autofree char *text = json_print(owned, false);
    AUTO_CLOSE int fd = create(copy, path, error);
    return fd >= 0 && fd_write_all(fd, span_of(text), error);
}

/* Returns the blob's size, or -1. */
static off_t copy_blob(Copy *copy, const char *digest, GError **error)
{
    struct stat info;
    g_autofree char *path = blob_path(digest, error);
    AUTO_CLOSE int from = path ? open_plain(copy->from_fd, path, &info, error) : -1;
    AUTO_CLOSE int to = from < 0 ? -1 : create(copy, path, error);
    if (to < 0)
        return -1;
    if ((uint64_t)info.st_size > copy->bytes_left) {
        error_set(error, "the image is over the disk limit; see --disk");
        return -1;
    }
    copy->bytes_left -= (uint64_t)info.st_size;
    off_t at = 0;
    for (ssize_t sent = 1; at < info.st_size && sent != 0;) {
        if ((sent = sendfile(to, from, &at, (size_t)(info.st_size - at))) < 0) {
            error_set_errno(error, "cannot copy %s", path);
            return -1;
        }
    }
    return at;
}

static bool make_dirs(const char *dir, const Identity *identity, GError **error)
{
    g_autofree char *inner = g_build_filename(dir, BLOBS, NULL), *outer = g_path_get_dirname(inner);
    return identity_make_dir(identity, dir, error) && identity_make_dir(identity, outer, error) &&
           identity_make_dir(identity, inner, error);
}

bool oci_image_copy(const OciImage *image, const char *dir, const Identity *identity,
                    uint64_t bytes_max, GError **error)
{
    if (!make_dirs(dir, identity, error))
        return false;
    AUTO_CLOSE int dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    Copy copy = {image->layout_fd, dir_fd, identity, bytes_max};
    const json_t *layers = json_object_get(image->manifest, "layers");
    for (size_t i = 0; i < json_array_size(layers); i++)
        if (copy_blob(&copy, digest_of(json_array_get(layers, i)), error) < 0)
            return false;
    if (copy_blob(&copy, digest_of(json_object_get(image->manifest, "config")), error) < 0)
        return false;
    off_t size = copy_blob(&copy, image->digest, error);
    return size >= 0 &&
           write_json(&copy, MARK, json_pack("{s:s}", "imageLayoutVersion", "1.0.0"), error) &&
           write_json(&copy, INDEX,
                      json_pack("{s:i, s:[{s:s, s:s, s:I, s:{s:s}}]}", "schemaVersion", 2,
                                "manifests", "mediaType",
                                "application/vnd.oci.image.manifest.v1+json", "digest",
                                image->digest, "size", (json_int_t)size, "annotations", TAG_KEY,
                                OCI_COPY_TAG),
                      error);
}

void oci_image_clear(OciImage *image)
{
    g_free(image->digest);
    json_decref(image->manifest);
    g_strfreev(image->env);
}
