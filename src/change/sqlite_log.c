#include "change/sqlite_log.h"

#include <glib.h>
#include <stdint.h>
#include <unistd.h>

/* The layout, in 32-bit words, which are big-endian. A frame is its header and then a page. */
enum {
    HEADER_MAGIC = 0, /* its lowest bit is set if checksums are taken of big-endian words */
    HEADER_PAGE_BYTES = 2,
    HEADER_SUM = 6,
    HEADER_WORDS = 8,
    FRAME_SUMMED_WORDS = 2,
    FRAME_SUM = 4,
    FRAME_HEADER_WORDS = 6,
};

enum {
    MAGIC = 0x377f0682,
    PAGE_BYTES_MIN = 512,
    PAGE_BYTES_MAX = 65536,
};

static void add_to_sum(uint32_t sum[2], const uint32_t *words, size_t count, bool is_big_endian)
{
    for (size_t i = 0; i < count; i++)
        sum[i % 2] += (is_big_endian ? GUINT32_FROM_BE(words[i]) : GUINT32_FROM_LE(words[i])) +
                      sum[1 - i % 2];
}

/* Goes through up to `count` frames, and returns how many had the right checksum or were given it.
 */
static size_t walk(int fd, size_t count, bool mends)
{
    uint32_t header[HEADER_WORDS];
    if (pread(fd, header, sizeof header, 0) != sizeof header)
        return 0;
    uint32_t magic = GUINT32_FROM_BE(header[HEADER_MAGIC]);
    uint32_t page_bytes = GUINT32_FROM_BE(header[HEADER_PAGE_BYTES]);
    if ((magic & ~1U) != MAGIC || page_bytes < PAGE_BYTES_MIN || page_bytes > PAGE_BYTES_MAX ||
        page_bytes % PAGE_BYTES_MIN)
        return 0;
    uint32_t sum[2] = {GUINT32_FROM_BE(header[HEADER_SUM]),
                       GUINT32_FROM_BE(header[HEADER_SUM + 1])};
    size_t page_words = page_bytes / sizeof *header, done = 0;
    size_t frame_bytes = (FRAME_HEADER_WORDS + page_words) * sizeof *header;
    g_autofree uint32_t *frame = g_malloc(frame_bytes);
    for (off_t at = sizeof header;
         done < count && pread(fd, frame, frame_bytes, at) == (ssize_t)frame_bytes;
         at += (off_t)frame_bytes, done++) {
        add_to_sum(sum, frame, FRAME_SUMMED_WORDS, magic & 1);
        add_to_sum(sum, frame + FRAME_HEADER_WORDS, page_words, magic & 1);
        uint32_t right[2] = {GUINT32_TO_BE(sum[0]), GUINT32_TO_BE(sum[1])};
        if (memcmp(frame + FRAME_SUM, right, sizeof right) != 0 &&
            (!mends || pwrite(fd, right, sizeof right, at + FRAME_SUM * (off_t)sizeof *frame) !=
                           sizeof right))
            break;
    }
    return done;
}

size_t sqlite_log_count_frames(int fd)
{
    return walk(fd, SIZE_MAX, false);
}

bool sqlite_log_mend(int fd, size_t count)
{
    return count == 0 || walk(fd, count, true) == count;
}
