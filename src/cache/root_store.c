#include "cache/root_store.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/git.h"
#include "base/tree.h"
#include "cache/cache.h"
#include "cache/oci_layout.h"
#include "sandbox/job.h"
#include "sandbox/limits/disk_watch.h"
#include "vault/client.h"

#include <fcntl.h>
#include <sys/stat.h>

#define UNPACKER "/.postern/umoci"
#define TREE "root"

enum {
    UNPACK_MS = 30 * 60 * 1000
};

/* Special files are deleted: a FIFO can be written to even through a read-only mount, and would let
 * all the runs that share the image talk to each other. */
static const char script[] =
    UNPACKER " --log=error raw unpack --rootless --image /image:" OCI_COPY_TAG " /out/" TREE "\n"
             "test ! -L /out/" TREE "\n"
             "chmod -R a+rX,u+w,ug-s /out/" TREE "\n"
             "find /out/" TREE " ! -type d ! -type f ! -type l -delete";

typedef struct {
    const char *state;
    const char *private_dir;
    const Config *config;
    const Observer *observer;
    Identity identity;
} Store;

static bool run_umoci(const Store *store, const OciImage *image, const char *work, GError **error)
{
    g_autofree char *umoci = g_find_program_in_path("umoci");
    if (!umoci)
        return fail(error,
                    "unpacking an image needs the program umoci\ninstall it: apt install umoci");
    g_autofree char *in = g_build_filename(work, "image", NULL);
    g_autofree char *out = g_build_filename(work, "out", NULL);
    Limits limits = limits_default();
    limits.timeout_ms = UNPACK_MS;
    limits.disk_bytes = config_number(store->config, KEY_DISK);
    g_autoptr(MountPlan) mounts = mount_plan_new();
    mount_plan_add(mounts, MOUNT_READ_ONLY, UNPACKER, umoci);
    mount_plan_add(mounts, MOUNT_READ_ONLY, "/image", in);
    mount_plan_add(mounts, MOUNT_WRITABLE, "/out", out);
    SandboxJob job = {.identity = &store->identity,
                      .limits = &limits,
                      .mounts = mounts,
                      .argv = GIT_ARGS("sh", "-ec", script),
                      .written_dirs = GIT_ARGS(out)};
    return oci_image_copy(image, in, &store->identity, limits.disk_bytes, error) &&
           identity_make_dir(&store->identity, out, error) &&
           (sandbox_job_run(&job, error) || fail_prefix(error, "cannot unpack the image: ")) &&
           (disk_watch_measure(out) <= limits.disk_bytes ||
            fail(error, "the unpacked image is over the disk limit; see --disk"));
}

/* Unpacks the image in `slot`, its directory in the cache. The tree gets its final name only once
 * it is complete and on disk. */
static bool unpack(const Store *store, const OciImage *image, const char *slot, int slot_fd,
                   GError **error)
{
    g_autofree char *work = g_build_filename(slot, "work", NULL);
    observer_busy(store->observer, "unpacking the image");
    bool done =
        tree_remove(AT_FDCWD, work, error) && file_make_dirs(work, error) &&
        run_umoci(store, image, work, error) &&
        ((syncfs(slot_fd) == 0 && renameat(slot_fd, "work/out/" TREE, slot_fd, TREE) == 0) ||
         fail_errno(error, "cannot store the unpacked image in %s", slot));
    tree_remove(AT_FDCWD, work, NULL);
    observer_busy(store->observer, NULL);
    cache_note_growth(store->state);
    return done;
}

static bool open_image(Store *store, int layout_fd, const RootfsName *name, Rootfs *root,
                       GError **error)
{
    g_auto(OciImage) image = {0};
    if (!oci_image_find(&image, layout_fd, name, error) ||
        !identity_choose(&store->identity, error))
        return false;
    root->digest = g_strdup(image.digest);
    root->key = g_strdup_printf("%s-%u", image.digest + strlen(ROOTFS_HASH), store->identity.uid);
    root->env = g_strdupv(image.env);
    if (!store->observer)
        return true;
    g_autofree char *slot = cache_path(store->state, CACHE_ROOTS, root->key);
    root->dir = g_build_filename(slot, TREE, NULL);
    /* Of several runs that need the image, one unpacks it and the others wait. */
    AUTO_CLOSE int lock = file_make_dirs(slot, error) ? file_lock(slot, LOCK_EX, error) : -1;
    if (lock < 0 || (access(root->dir, F_OK) < 0 && !unpack(store, &image, slot, lock, error)))
        return false;
    futimens(lock, NULL);
    return true;
}

/* A run sees all of a directory that is its root, so the directory must hold nothing private. */
static bool check_directory(const Store *store, const char *dir, GError **error)
{
    g_autofree char *key_dir = vault_key_dir(store->config);
    const char *private[] = {g_get_home_dir(), store->private_dir ?: store->state, key_dir,
                             config_text(store->config, KEY_GITHUB_KEY_FILE)};
    for (size_t i = 0; i < G_N_ELEMENTS(private); i++) {
        g_autofree char *real = realpath(private[i] ?: "", NULL);
        if (real && path_is_within(real, dir))
            return fail(error, "the directory holds %s, which a run must not see", real);
    }
    g_autofree char *usr = g_build_filename(dir, "usr", NULL);
    g_autofree char *bin = g_build_filename(dir, "bin", NULL);
    return g_file_test(usr, G_FILE_TEST_IS_DIR) || g_file_test(bin, G_FILE_TEST_IS_DIR) ||
           fail(error, "the directory is neither a root file system (it has no usr or bin) nor an "
                       "OCI image layout");
}

/* The user trusted a repository's setting for one directory. A symlink in the path, which may lie
 * in the work tree, could later be pointed at another. */
static bool check_is_direct(const char *path, const char *real, GError **error)
{
    g_autofree char *plain = g_canonicalize_filename(path, NULL);
    return g_str_equal(plain, real) ||
           fail(error,
                "a repository's config must name the root file system by a path with no symlink");
}

static bool open_root(Store *store, const Setting *setting, Rootfs *root, GError **error)
{
    g_auto(RootfsName) name = rootfs_name_split(setting->text);
    root->path = realpath(name.path, NULL);
    AUTO_CLOSE int dir_fd = root->path ? open(root->path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (dir_fd < 0 && (errno == ENOENT || errno == ENOTDIR))
        return fail(error, "there is no such directory\nto fetch an image into one: skopeo copy "
                           "docker://IMAGE oci:DIRECTORY");
    if (dir_fd < 0)
        return fail_errno(error, "cannot open the directory");
    if (setting->source == FROM_REPOSITORY && !rootfs_is_offered(store->config, setting) &&
        !check_is_direct(name.path, root->path, error))
        return false;
    if (oci_is_layout(dir_fd))
        return open_image(store, dir_fd, &name, root, error);
    if (name.tag || name.digest)
        return fail(error, "only an OCI image layout has tags and digests");
    root->dir = g_strdup(root->path);
    return check_directory(store, root->dir, error);
}

bool root_store_open(const char *state, const char *private_dir, const Config *config,
                     const Observer *observer, Rootfs *root, GError **error)
{
    const Setting *setting = rootfs_wanted(config);
    return !setting ||
           open_root(&(Store){state, private_dir, config, observer}, setting, root, error) ||
           fail_prefix(error, "%s: %s: ", setting->origin, setting->text);
}
