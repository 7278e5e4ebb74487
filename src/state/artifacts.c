#include "state/artifacts.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "policy/artifact.h"
#include "state/cleanup.h"
#include "state/output_log.h"
#include "state/record_file.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    DEPTH_MAX = 4,
    ENTRIES_MAX = 1000,
    LEFT_OUT_MAX = 20,
};

typedef struct {
    const char *target;
    const GPtrArray *secrets;
    Record *record;
    json_t *seen; /* the set of names that this walk has met */
    unsigned entries;
} Walk;

static RunArtifact *find_kept(const Walk *walk, const char *name)
{
    const GPtrArray *kept = walk->record->artifacts;
    for (guint i = 0; i < kept->len; i++)
        if (g_str_equal(((RunArtifact *)kept->pdata[i])->name, name))
            return kept->pdata[i];
    return NULL;
}

/* Whether a file of this size fits within the run's limits. `replaced` is the earlier version that
 * the file would replace, or NULL. */
static bool has_room(const Walk *walk, const RunArtifact *replaced, size_t bytes)
{
    const GPtrArray *kept = walk->record->artifacts;
    for (guint i = 0; i < kept->len; i++)
        bytes += kept->pdata[i] == replaced ? 0 : (size_t)((RunArtifact *)kept->pdata[i])->bytes;
    return kept->len + !replaced <= ARTIFACTS_MAX && bytes <= ARTIFACTS_BYTES_MAX;
}

static bool keep(Walk *walk, int fd, const struct stat *info, const char *name, GError **error)
{
    if (strlen(name) > ARTIFACT_NAME_BYTES_MAX || json_object_get(walk->seen, name))
        return fail(error, "the name is over %d bytes long, or another artifact has the same name",
                    ARTIFACT_NAME_BYTES_MAX);
    json_object_set_new(walk->seen, name, json_true());
    g_autofree char *stamp = g_strdup_printf("%jd.%ld %jd", (intmax_t)info->st_ctim.tv_sec,
                                             info->st_ctim.tv_nsec, (intmax_t)info->st_size);
    RunArtifact *artifact = find_kept(walk, name);
    if (artifact && g_str_equal(artifact->stamp, stamp))
        return true;
    char start[16];
    ssize_t len = pread(fd, start, sizeof start, 0);
    const char *type = artifact_type((Span){start, (size_t)MAX(len, 0)});
    if (!type)
        return fail(error, "the file is not a PNG, JPEG, GIF, WebP, AVIF, MP4 or WebM");
    if (info->st_size > ARTIFACT_BYTES_MAX)
        return fail(error, "the file is over %d MiB", ARTIFACT_BYTES_MAX >> 20);
    if (!has_room(walk, artifact, (size_t)info->st_size))
        return fail(error, "a run keeps at most %d artifacts, of %d MiB in total", ARTIFACTS_MAX,
                    ARTIFACTS_BYTES_MAX >> 20);
    g_autoptr(GString) bytes = fd_read_all(fd, (size_t)info->st_size, NULL);
    if (!bytes || artifact_type(span_of_string(bytes)) != type)
        return fail(error, "the file changed while Postern was copying it");
    g_autofree char *path = g_build_filename(walk->target, name, NULL);
    if (!file_make_dirs(walk->target, error) ||
        !file_replace(path, span_of_string(bytes), true, error))
        return false;
    artifact = artifact ?: codec_append(&run_artifact_codec, walk->record->artifacts);
    codec_set_text(&artifact->name, name);
    codec_set_text(&artifact->type, type);
    codec_set_text(&artifact->stamp, stamp);
    artifact->bytes = (json_int_t)bytes->len;
    return true;
}

static void walk_dir(Walk *walk, int parent_fd, const char *dir_name, const char *prefix,
                     unsigned depth);

static bool take(Walk *walk, int dir_fd, const char *entry, const char *name, unsigned depth,
                 GError **error)
{
    AUTO_CLOSE int fd = open_beneath(dir_fd, entry, O_RDONLY | O_NONBLOCK | O_NOCTTY, NULL);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0 || !(S_ISREG(info.st_mode) || S_ISDIR(info.st_mode)))
        return fail(error, "the entry is not a regular file or a directory, or cannot be read");
    if (S_ISREG(info.st_mode))
        return keep(walk, fd, &info, name, error);
    if (depth == DEPTH_MAX)
        return fail(error, "the directory is nested more than %d deep", DEPTH_MAX);
    g_autofree char *prefix = g_strconcat(name, "_", NULL);
    walk_dir(walk, fd, ".", prefix, depth + 1);
    return true;
}

static void walk_dir(Walk *walk, int parent_fd, const char *dir_name, const char *prefix,
                     unsigned depth)
{
    g_autoptr(DIR) dir = tree_open(parent_fd, dir_name);
    for (const struct dirent *entry;
         dir && walk->entries <= ENTRIES_MAX && (entry = tree_next(dir));) {
        g_autofree char *joined = g_strconcat(prefix, entry->d_name, NULL),
                        *clean = output_log_redact(walk->secrets, joined),
                        *name = text_safe(clean, TEXT_ONE_LINE);
        g_autoptr(GError) error = NULL;
        if (++walk->entries > ENTRIES_MAX)
            error_set(&error, "the folder has over %d entries, and the rest are not looked at",
                      ENTRIES_MAX);
        else
            take(walk, dirfd(dir), entry->d_name, name, depth, &error);
        GPtrArray *left_out = walk->record->artifacts_left_out;
        if (error && (left_out->len < LEFT_OUT_MAX || walk->entries > ENTRIES_MAX))
            omissions_add(left_out, name, error->message);
    }
}

void artifacts_collect(const char *state, const Scratch *scratch, const GPtrArray *secrets,
                       Record *record)
{
    g_autofree char *source = scratch_path(scratch, SCRATCH_DISK "/" ARTIFACTS_DIR),
                    *target = state_run_path(state, scratch->id, ARTIFACTS_DIR);
    g_autoptr(json_t) seen = json_object();
    codec_remove(&omission_codec, record->artifacts_left_out, 0, G_MAXUINT);
    walk_dir(&(Walk){target, secrets, record, seen}, AT_FDCWD, source, "", 0);
}
