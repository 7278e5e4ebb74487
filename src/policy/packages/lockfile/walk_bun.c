/* The scanner for bun.lockb; see walk.h. The file is a dump of Bun's own arrays, in little-endian
 * order: a header, the packages column by column, and six buffers that each begin with their start
 * and end offsets. The last buffer holds the strings. */
#include "policy/packages/lockfile/walk.h"

#include <stdint.h>

#define MAGIC "#!/usr/bin/env bun\nbun-lockfile-format-v0\n"

enum {
    AT_VERSION = 42,
    AT_END = 78,
    AT_COUNT = 86,
    AT_PACKAGES = 110, /* their start and end */
    HEADER_BYTES = 126,
    NAME_AND_HASH_BYTES = 16, /* the two columns before the resolutions */
    BUFFERS = 6,
    KIND_NPM = 2,
    KIND_GIT = 32,
    KIND_TARBALL = 80,
};

static uint64_t number_at(const char *at, size_t bytes)
{
    uint64_t number = 0;
    memcpy(&number, at, bytes);
    return GUINT64_FROM_LE(number);
}

static bool read_range(Span file, size_t at, Span *range)
{
    if (file.len - at < 16)
        return false;
    uint64_t start = number_at(file.data + at, 8);
    uint64_t end = number_at(file.data + at + 8, 8);
    if (start > end || end > file.len)
        return false;
    *range = (Span){file.data + start, end - start};
    return true;
}

/* A string of eight bytes or fewer stands in place, and is too short to be a URL. */
static bool report_string(Walk *walk, const char *key, const char *at, Span strings)
{
    uint64_t start = number_at(at, 4);
    uint64_t len = number_at(at + 4, 4);
    if (len <= INT32_MAX)
        return true;
    len &= INT32_MAX;
    return start + len <= strings.len &&
           walk_report(walk, span_of(key), (Span){strings.data + start, len});
}

static bool read_packages(Walk *walk, size_t resolution_bytes)
{
    Span file = walk->rest;
    Span packages;
    uint64_t count = number_at(file.data + AT_COUNT, 8);
    if (number_at(file.data + AT_END, 8) > file.len || !read_range(file, AT_PACKAGES, &packages) ||
        count > packages.len / (NAME_AND_HASH_BYTES + resolution_bytes))
        return false;
    Span strings = packages;
    for (int i = 0; i < BUFFERS; i++)
        if (!read_range(file, (size_t)(strings.data - file.data) + strings.len, &strings))
            return false;
    for (size_t i = 0; i < count; i++) {
        const char *at = packages.data + count * NAME_AND_HASH_BYTES + i * resolution_bytes;
        bool tarball = *at == KIND_NPM || *at == KIND_TARBALL;
        if ((tarball && !report_string(walk, "tarball", at + 8, strings)) ||
            (*at == KIND_GIT && !report_string(walk, "git", at + 16, strings)))
            return false;
    }
    return true;
}

bool walk_bun_binary(Walk *walk)
{
    if (walk->rest.len < HEADER_BYTES || !span_starts_with(walk->rest, MAGIC))
        return walk_fail(walk, "the file does not begin as Bun's lockfiles do");
    uint64_t version = number_at(walk->rest.data + AT_VERSION, 4);
    if (version != 2 && version != 3)
        return walk_fail(
            walk, "this version of bun.lockb is not known; use Bun's text lockfile, bun.lock");
    return read_packages(walk, version == 2 ? 64 : 72) ||
           walk_fail(walk, "the file is damaged: its parts do not fit together");
}
