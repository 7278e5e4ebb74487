/* The byte layout of git's index file (gitformat-index(5)), shared by index_file.c and
 * index_edits.c. Other code uses their headers. A "word" is a 32-bit big-endian number. */
#pragma once

#include "workspace/git/entries.h"

enum {
    INDEX_HEADER_SIZE = 12,
    /* Offsets in the header. */
    AT_VERSION = 4,
    AT_COUNT = 8,
    /* Offsets in an entry. The stat data ends where the id begins. */
    AT_CTIME = 0,
    AT_MTIME = 8,
    AT_INODE = 20,
    AT_MODE = 24,
    AT_SIZE = 36,
    AT_ID = 40,
    /* In the first byte of the flags. */
    FLAG_EXTENDED = 0x40,
    /* In the first byte of the extended flags. */
    FLAG_SKIP_WORKTREE = 0x40,
    FLAG_INTENT_TO_ADD = 0x20,
};

static inline size_t index_id_size(bool sha256)
{
    return sha256 ? 32 : 20;
}

static inline guint32 index_word_at(const void *bytes)
{
    guint32 word;
    memcpy(&word, bytes, sizeof word);
    return GUINT32_FROM_BE(word);
}

static inline void index_put_word(char *at, guint32 word)
{
    word = GUINT32_TO_BE(word);
    memcpy(at, &word, sizeof word);
}

/* The size of an entry whose fields and path take `size` bytes. One to eight NULs end the path and
 * fill the entry to a multiple of eight bytes. */
static inline size_t index_padded(size_t size)
{
    return (size + 8) & ~(size_t)7;
}

/* Appends an entry that has no stat data. `extended_flags` is 0, or has FLAG_SKIP_WORKTREE or
 * FLAG_INTENT_TO_ADD. */
void index_append_entry(GString *out, const char *path, const Entry *entry, guint8 extended_flags,
                        bool sha256);

/* Appends the hash of all of `out`, with which an index file ends. */
void index_append_checksum(GString *out, bool sha256);
