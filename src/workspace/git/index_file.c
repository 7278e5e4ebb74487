#include "workspace/git/index_file.h"

#include "base/fd.h"
#include "workspace/git/index_layout.h"

#include <fcntl.h>

enum {
    DIGEST_BYTES_MAX = 32,
    NAME_LENGTH_MAX = 0xfff,
};

static bool take_item(Span *rest, bool sha256, IndexItem *item)
{
    const guchar *fields = (const guchar *)rest->data;
    size_t at_flags = AT_ID + index_id_size(sha256);
    if (rest->len < at_flags + 4)
        return false;
    bool extended = fields[at_flags] & FLAG_EXTENDED;
    size_t at_path = at_flags + (extended ? 4 : 2);
    size_t size = index_padded(at_path + strnlen(rest->data + at_path, rest->len - at_path));
    if (size > rest->len)
        return false;
    *item = (IndexItem){.path = rest->data + at_path,
                        .fields = fields,
                        .mode = index_word_at(fields + AT_MODE),
                        .sparse = extended && (fields[at_flags + 2] & FLAG_SKIP_WORKTREE)};
    *rest = span_skip(*rest, size);
    return true;
}

static bool parse(IndexFile *index, GError **error)
{
    Span rest;
    rest.data = g_bytes_get_data(index->bytes, &rest.len);
    if (rest.len < INDEX_HEADER_SIZE + index_id_size(index->sha256) ||
        !span_starts_with(rest, "DIRC"))
        return fail(error, "the file is not a git index");
    guint32 version = index_word_at(rest.data + AT_VERSION);
    if (version != 2 && version != 3)
        return fail(error, "the git index has version %u, and Postern reads only 2 and 3", version);
    index->count = index_word_at(rest.data + AT_COUNT);
    rest = span_skip(rest, INDEX_HEADER_SIZE);
    rest.len -= index_id_size(index->sha256);
    if (index->count > rest.len / AT_ID)
        return fail(error, "the git index is cut short");
    index->items = g_new(IndexItem, index->count);
    for (size_t i = 0; i < index->count; i++) {
        if (!take_item(&rest, index->sha256, &index->items[i]))
            return fail(error, "the git index is cut short");
        if (i > 0 && strcmp(index->items[i - 1].path, index->items[i].path) > 0)
            return fail(error, "the entries of the git index are out of order");
    }
    index->extensions = rest;
    return true;
}

IndexFile *index_file_parse(GBytes *bytes, bool sha256, GError **error)
{
    g_autoptr(IndexFile) index = g_new0(IndexFile, 1);
    index->bytes = g_bytes_ref(bytes);
    index->sha256 = sha256;
    return parse(index, error) ? g_steal_pointer(&index) : NULL;
}

IndexFile *index_file_read(int dir_fd, const char *path, bool sha256, GError **error)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        error_set_errno(error, "cannot open %s", path);
        return NULL;
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, error);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
    IndexFile *index = bytes ? index_file_parse(bytes, sha256, error) : NULL;
    if (!index)
        g_prefix_error(error, "%s: ", path);
    return index;
}

void index_file_free(IndexFile *index)
{
    g_bytes_unref(index->bytes);
    g_free(index->items);
    g_free(index);
}

static size_t lower_bound(const IndexFile *index, const char *path)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(index->items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const IndexItem *index_file_find(const IndexFile *index, const char *path)
{
    size_t at = lower_bound(index, path);
    return at < index->count && g_str_equal(index->items[at].path, path) ? &index->items[at] : NULL;
}

IndexRange index_file_below(const IndexFile *index, const char *path)
{
    /* '0' is the byte after '/'. */
    g_autofree char *first = g_strconcat(path, "/", NULL), *end = g_strconcat(path, "0", NULL);
    return (IndexRange){lower_bound(index, first), lower_bound(index, end)};
}

IndexRange index_file_within(const IndexFile *index, const char *path)
{
    const IndexItem *item = index_file_find(index, path);
    if (!item)
        return index_file_below(index, path);
    size_t at = (size_t)(item - index->items);
    return (IndexRange){at, at + 1};
}

Entry index_file_entry(const IndexFile *index, const IndexItem *item)
{
    static const char digits[] = "0123456789abcdef";
    Entry entry = {.mode = item->mode};
    for (size_t i = 0; i < index_id_size(index->sha256); i++) {
        entry.id[2 * i] = digits[item->fields[AT_ID + i] >> 4];
        entry.id[2 * i + 1] = digits[item->fields[AT_ID + i] & 15];
    }
    return entry;
}

static bool time_is(const guchar *field, struct timespec time)
{
    return index_word_at(field) == (guint32)time.tv_sec &&
           index_word_at(field + 4) == (guint32)time.tv_nsec;
}

bool index_item_is_intact(const IndexItem *item, const struct stat *status)
{
    return time_is(item->fields + AT_CTIME, status->st_ctim) &&
           time_is(item->fields + AT_MTIME, status->st_mtim) &&
           index_word_at(item->fields + AT_INODE) == (guint32)status->st_ino &&
           index_word_at(item->fields + AT_SIZE) == (guint32)status->st_size &&
           (item->mode & S_IFMT) == (status->st_mode & S_IFMT) && status->st_nlink == 1;
}

void index_append_entry(GString *out, const char *path, const Entry *entry, guint8 extended_flags,
                        bool sha256)
{
    size_t start = out->len, length = strlen(path), at_flags = AT_ID + index_id_size(sha256);
    size_t at_path = at_flags + (extended_flags ? 4 : 2), size = index_padded(at_path + length);
    g_string_set_size(out, start + size);
    char *fields = memset(out->str + start, 0, size);
    index_put_word(fields + AT_MODE, entry->mode);
    for (size_t i = 0; i < index_id_size(sha256); i++)
        fields[AT_ID + i] = (char)(g_ascii_xdigit_value(entry->id[2 * i]) * 16 +
                                   g_ascii_xdigit_value(entry->id[2 * i + 1]));
    guint16 flags = GUINT16_TO_BE((guint16)MIN(length, (size_t)NAME_LENGTH_MAX));
    memcpy(fields + at_flags, &flags, sizeof flags);
    if (extended_flags) {
        fields[at_flags] |= FLAG_EXTENDED;
        fields[at_flags + 2] = (char)extended_flags;
    }
    memcpy(fields + at_path, path, length + 1);
}

/* `digest` has room for either hash. Returns its size. */
static size_t checksum(Span bytes, bool sha256, guint8 *digest)
{
    g_autoptr(GChecksum) sum = g_checksum_new(sha256 ? G_CHECKSUM_SHA256 : G_CHECKSUM_SHA1);
    g_checksum_update(sum, (const guchar *)bytes.data, (gssize)bytes.len);
    gsize size = index_id_size(sha256);
    g_checksum_get_digest(sum, digest, &size);
    return size;
}

void index_append_checksum(GString *out, bool sha256)
{
    guint8 digest[DIGEST_BYTES_MAX];
    size_t size = checksum(span_of_string(out), sha256, digest);
    g_string_append_len(out, (const char *)digest, (gssize)size);
}

bool index_file_copy_status(const char *path, const IndexFile *index, const IndexFile *from,
                            Span paths, GError **error)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);
    gsize size = 0;
    const guchar *start = g_bytes_get_data(index->bytes, &size);
    for (Span name; span_take(&paths, '\0', &name);) {
        const IndexItem *old = index_file_find(index, name.data);
        const IndexItem *new = index_file_find(from, name.data);
        if (!old || !new || old->mode != new->mode ||
            memcmp(old->fields + AT_ID, new->fields + AT_ID, index_id_size(index->sha256)) != 0)
            return fail_internal(error, "%s is not the same file in both indexes", name.data);
        if (pwrite(fd, new->fields, AT_ID, old->fields - start) != AT_ID)
            return fail_errno(error, "cannot write %s", path);
    }
    /* On Linux, a mapping that has not been written to shows the file as it is now. */
    guint8 digest[DIGEST_BYTES_MAX];
    size -= index_id_size(index->sha256);
    size_t digest_size = checksum((Span){(const char *)start, size}, index->sha256, digest);
    return pwrite(fd, digest, digest_size, (off_t)size) == (ssize_t)digest_size ||
           fail_errno(error, "cannot write %s", path);
}

GString *index_file_format(Entries *entries, bool sha256)
{
    GString *out = g_string_set_size(g_string_new("DIRC"), INDEX_HEADER_SIZE);
    guint32 count = 0;
    ENTRIES_FOREACH (node, entries) {
        const Entry *entry = g_tree_node_value(node);
        if (entry->mode) {
            index_append_entry(out, g_tree_node_key(node), entry, 0, sha256);
            count++;
        }
    }
    index_put_word(out->str + AT_VERSION, 2);
    index_put_word(out->str + AT_COUNT, count);
    index_append_checksum(out, sha256);
    return out;
}
