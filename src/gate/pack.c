#include "gate/pack.h"

#include "base/fd.h"
#include "base/file.h"
#include "gate/bounds.h"
#include "gate/report.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define ZLIB_CONST
#include <zlib.h>

#define PACK_PATH "objects/pack/pack-received.pack"

enum {
    HEADER_BYTES = 12,
    TYPE_OFFSET_DELTA = 6,
    TYPE_REF_DELTA = 7,
    DELTA_HEADER_BYTES = 20,
};

typedef struct {
    Span rest;
    size_t oid_len;
    z_stream zlib;
    guint64 inflated;
    size_t delta_count;
} Measure;

static bool malformed(GError **error, const char *why)
{
    return refuse(error, CODE_UNSUPPORTED, "the pack is malformed: %s", why);
}

/* Seven bits a byte, the lowest first. */
static bool take_number(Span *rest, guint64 *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 63 && rest->len > 0; shift += 7) {
        guchar byte = (guchar)rest->data[0];
        *rest = span_skip(*rest, 1);
        *number |= (guint64)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool count_size(Measure *measure, guint64 size, GError **error)
{
    measure->inflated += size;
    return within_size("size of an object in the pack", size, GATE_PACK_OBJECT_BYTES_MAX, error) &&
           within_size("inflated size of the pack, so far", measure->inflated,
                       GATE_PACK_INFLATED_MAX, error);
}

/* Passes over a stream that must inflate to `size` bytes, and keeps the first of them. */
static bool skip_stream(Measure *measure, guint64 size, char head[DELTA_HEADER_BYTES])
{
    z_stream *zlib = &measure->zlib;
    unsigned char sink[32 * 1024];
    int result = inflateReset(zlib);
    zlib->next_in = (const Bytef *)measure->rest.data;
    zlib->avail_in = (uInt)measure->rest.len;
    while (result == Z_OK && zlib->total_out <= size) {
        bool first = zlib->total_out == 0;
        zlib->next_out = sink;
        zlib->avail_out = sizeof sink;
        result = inflate(zlib, Z_NO_FLUSH);
        if (first)
            memcpy(head, sink, MIN(zlib->total_out, DELTA_HEADER_BYTES));
    }
    measure->rest = span_skip(measure->rest, zlib->total_in);
    return result == Z_STREAM_END && zlib->total_out == size;
}

static bool measure_object(Measure *measure, GError **error)
{
    guint64 header;
    guint64 unused;
    if (!take_number(&measure->rest, &header))
        return malformed(error, "it ends early");
    guint64 type = (header >> 4) & 7;
    guint64 size = (header >> 7 << 4) | (header & 15);
    if (type == 0 || type == 5)
        return malformed(error, "an object has an unknown type");
    if (type == TYPE_REF_DELTA)
        measure->rest = span_skip(measure->rest, MIN(measure->rest.len, measure->oid_len));
    if (type == TYPE_OFFSET_DELTA && !take_number(&measure->rest, &unused))
        return malformed(error, "it ends early");

    char head[DELTA_HEADER_BYTES];
    if (!count_size(measure, size, error))
        return false;
    if (!skip_stream(measure, size, head))
        return malformed(error, "an object does not inflate to its stated size");
    if (type < TYPE_OFFSET_DELTA)
        return true;

    measure->delta_count++;
    Span sizes = {head, MIN(size, sizeof head)};
    if (!take_number(&sizes, &unused) || !take_number(&sizes, &size))
        return malformed(error, "a delta does not state its size");
    return count_size(measure, size, error);
}

bool pack_measure(Span pack, size_t oid_len, size_t *delta_count, GError **error)
{
    if (!within_size("size of the pack", pack.len, GATE_PACK_BYTES_MAX, error))
        return false;
    if (pack.len < HEADER_BYTES + oid_len || memcmp(pack.data, "PACK\0\0\0\2", 8) != 0)
        return malformed(error, "it has no header");
    guint32 count;
    memcpy(&count, pack.data + 8, sizeof count);
    count = GUINT32_FROM_BE(count);
    if (!within_count("objects in the pack", count, GATE_PACK_OBJECTS_MAX, error))
        return false;

    Measure measure = {{pack.data + HEADER_BYTES, pack.len - HEADER_BYTES - oid_len}, oid_len};
    if (inflateInit(&measure.zlib) != Z_OK)
        return fail(error, "there is not enough memory to unpack the change set");
    bool sound = true;
    for (guint32 i = 0; sound && i < count; i++)
        sound = measure_object(&measure, error);
    inflateEnd(&measure.zlib);
    *delta_count = measure.delta_count;
    return sound && (measure.rest.len == 0 || malformed(error, "bytes follow its last object"));
}

static bool measure_and_store(Repo *repo, int fd, size_t *delta_count, GError **error)
{
    struct stat info;
    if (fstat(fd, &info) < 0 || !S_ISREG(info.st_mode))
        return fail(error, "the change set's git pack is not a regular file");
    if (info.st_size == 0)
        return malformed(error, "it is empty");
    size_t len = (size_t)info.st_size;
    char *bytes = mmap(NULL, len, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return fail_errno(error, "cannot read the pack");
    bool stored = pack_measure((Span){bytes, len}, repo_oid_len(repo), delta_count, error) &&
                  file_make_dirs("objects/pack", error) &&
                  file_replace(PACK_PATH, (Span){bytes, len}, false, error);
    munmap(bytes, len);
    return stored;
}

static bool index_strictly(Repo *repo, GError **error)
{
    /* The names that git lets by here are refused later, with their place. */
    const char *strict = "--strict=hasDot=ignore,hasDotdot=ignore,hasDotgit=ignore";
    g_autoptr(GError) cause = NULL;
    g_autofree char *stderr_text = NULL;
    if (git_run_for_stderr(repo_git(repo), GIT_ARGS("index-pack", strict, PACK_PATH), &stderr_text,
                           &cause))
        return true;

    /* Report only the object's id and the name of the check, or else only git's first line: the
     * rest may quote the untrusted object. */
    g_autoptr(GRegex) complaint =
        g_regex_new("error: object ([0-9a-f]{40,64}): ([A-Za-z0-9]+):", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!stderr_text || !g_regex_match(complaint, stderr_text, 0, &match))
        return fail(error, "%.*s", (int)strcspn(cause->message, "\n"), cause->message);
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    return refuse(error, CODE_UNSUPPORTED, "object %s is malformed: it fails git's check %s",
                  parts[1], parts[2]);
}

/* Indexing applies each delta once, but every later read applies its whole chain. */
static bool check_depth(Repo *repo, GError **error)
{
    g_autofree char *histogram =
        git_line(repo_git(repo), GIT_ARGS("index-pack", "--verify-stat-only", PACK_PATH), error);
    if (!histogram)
        return false;
    const char *label = "chain length = ";
    const char *longest = g_strrstr(histogram, label);
    if (!longest)
        return fail_git_output(error, "index-pack");
    return within_count("depth of deltas in the pack",
                        g_ascii_strtoull(longest + strlen(label), NULL, 10), GATE_PACK_DEPTH_MAX,
                        error);
}

bool pack_receive(Repo *repo, int fd, GError **error)
{
    size_t delta_count = 0;
    return measure_and_store(repo, fd, &delta_count, error) && index_strictly(repo, error) &&
           (delta_count <= GATE_PACK_DEPTH_MAX || check_depth(repo, error));
}

/* The search for deltas among large files takes longer than all the rest of the gate. */
bool pack_send(Repo *repo, const History *history, int fd, GError **error)
{
    g_autoptr(GString) range = g_string_new(oid_hex(&history->tip->oid).text);
    g_string_append_printf(range, "\n^%s\n", oid_hex(&history->base->oid).text);
    /* Git leaves out the files of the base only if that is a parent of a packed commit. */
    if (history->replaced->len > 0)
        g_string_append_printf(range, "^%s\n", oid_hex(&history->base->root.oid).text);
    AUTO_CLOSE int in_fd = fd_from_bytes(span_of_string(range), error);
    return in_fd >= 0 && git_run_fds(repo_git(repo),
                                     GIT_ARGS("-c", "core.bigFileThreshold=1m", "pack-objects",
                                              "--revs", "--stdout", "--quiet", "--sparse",
                                              "--no-reuse-object", "--delta-base-offset"),
                                     in_fd, fd, NULL, error);
}
