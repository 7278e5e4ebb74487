#include "change/work_tree/journal.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"

#include <fcntl.h>

enum {
    JOURNAL_FORMAT = 1,
    JOURNAL_BYTES_MAX = 1 << 30
};

static char *data_path(const char *path)
{
    return g_strconcat(path, ".data", NULL);
}

/* A path need not be UTF-8. */
static json_t *encode(const char *path)
{
    g_autofree char *escaped = g_strescape(path, NULL);
    return json_string(escaped);
}

static json_t *encode_entries(Entries *entries)
{
    json_t *list = json_array();
    if (entries)
        ENTRIES_FOREACH (node, entries) {
            const Entry *entry = g_tree_node_value(node);
            json_array_append_new(list, json_pack("[o, i, s]", encode(g_tree_node_key(node)),
                                                  entry->mode, entry->id));
        }
    return list;
}

static Entries *decode_entries(json_t *list, GError **error)
{
    g_autoptr(Entries) entries = entries_new();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *escaped, *id;
        Entry entry = {0};
        if (!json_take(json_array_get(list, i), error, "[s, i, s]", &escaped, &entry.mode, &id))
            return NULL;
        g_strlcpy(entry.id, id, sizeof entry.id);
        g_autofree char *path = g_strcompress(escaped);
        entries_set(entries, path, &entry);
    }
    return g_steal_pointer(&entries);
}

static bool add_if_dir(int root_fd, const char *path, Entries *dirs)
{
    struct stat status;
    if (!work_tree_stat(root_fd, path, &status, NULL) || !S_ISDIR(status.st_mode))
        return false;
    entries_set(dirs, path, &(Entry){.mode = status.st_mode});
    return true;
}

static void add_dirs_within(int root_fd, const char *path, Entries *dirs)
{
    g_autoptr(DIR) dir = add_if_dir(root_fd, path, dirs) ? tree_open(root_fd, path) : NULL;
    for (struct dirent *entry; dir && (entry = tree_next(dir));) {
        g_autofree char *child = work_tree_join(path, entry->d_name);
        add_dirs_within(root_fd, child, dirs);
    }
}

static json_t *list_dirs(int root_fd, Entries *edits)
{
    g_autoptr(Entries) dirs = entries_new();
    ENTRIES_FOREACH (node, edits) {
        const char *path = g_tree_node_key(node);
        for (const char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
            g_autofree char *above = g_strndup(path, (size_t)(end - path));
            if (!g_tree_lookup(dirs, above) && !add_if_dir(root_fd, above, dirs))
                break;
        }
        add_dirs_within(root_fd, path, dirs);
    }
    return encode_entries(dirs);
}

/* Appends the content to the data, and its mode and size to `row`. */
static bool save_version(int root_fd, const char *path, int data_fd, json_t *row, GError **error)
{
    g_auto(FileVersion) version = {0};
    if (!file_version_read(root_fd, path, &version, error))
        return false;
    Span content = file_version_span(&version);
    json_array_append_new(row, json_pack("[i, I]", version.mode, (json_int_t)content.len));
    return fd_write_all(data_fd, content, error);
}

static bool save_files(const char *path, const Install *install, Entries *edits, json_t *files,
                       GError **error)
{
    g_autofree char *data = data_path(path);
    AUTO_CLOSE int fd = open(data, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", data);
    ENTRIES_FOREACH (node, edits) {
        const char *name = g_tree_node_key(node);
        g_autofree char *new_file = g_strconcat(install->new_prefix, name, NULL);
        json_t *row = json_pack("[o]", encode(name));
        json_array_append_new(files, row);
        if (!save_version(install->root_fd, name, fd, row, error) ||
            !save_version(install->root_fd, new_file, fd, row, error))
            return fail_prefix(error, "cannot keep a copy of %s in %s: ", name, data);
    }
    return fsync(fd) == 0 || fail_errno(error, "cannot write %s", data);
}

bool journal_write(const char *path, const Install *install, Entries *edits, const BranchMove *move,
                   json_t *note, GError **error)
{
    g_autoptr(json_t) files = json_array();
    if (!save_files(path, install, edits, files, error))
        return false;
    g_autoptr(json_t) whole = json_pack(
        "{s:i, s:O, s:o, s:O, s:o*, s:s*, s:s*, s:o, s:o}", "format", JOURNAL_FORMAT, "files",
        files, "directories", list_dirs(install->root_fd, edits), "note", note, "ref",
        move->ref ? encode(move->ref) : NULL, "old", move->old_id, "new", move->new_id, "old_index",
        encode_entries(move->old_index), "new_index", encode_entries(move->new_index));
    g_autofree char *text = json_print(whole, false);
    return file_replace(path, span_of(text), true, error);
}

static void clear_file(void *data)
{
    JournalFile *file = data;
    g_free(file->path);
    file_version_clear(&file->before);
    file_version_clear(&file->after);
}

static bool take_version(json_t *pair, GBytes *data, size_t *offset, FileVersion *version,
                         GError **error)
{
    json_int_t size;
    if (!json_take(pair, error, "[i, I]", &version->mode, &size))
        return false;
    if (size < 0 || (size_t)size > g_bytes_get_size(data) - *offset)
        return fail(error, "the saved copies of the files are cut short");
    version->content = g_bytes_new_from_bytes(data, *offset, (size_t)size);
    *offset += (size_t)size;
    return true;
}

static bool take_files(const char *path, json_t *rows, GArray *files, GError **error)
{
    g_autofree char *name = data_path(path);
    AUTO_CLOSE int fd = open(name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(error, "cannot open %s: %s", name, strerror(errno));
    g_autoptr(GBytes) data = file_version_map(fd, name, error);
    g_array_set_size(files, (guint)json_array_size(rows));
    for (size_t i = 0, offset = 0; data && i < files->len; i++) {
        JournalFile *file = &g_array_index(files, JournalFile, i);
        const char *escaped;
        json_t *before, *after;
        if (!json_take(json_array_get(rows, i), error, "[s, o, o]", &escaped, &before, &after) ||
            !take_version(before, data, &offset, &file->before, error) ||
            !take_version(after, data, &offset, &file->after, error))
            return false;
        file->path = g_strcompress(escaped);
    }
    return data != NULL;
}

Journal *journal_read(const char *path, GError **error)
{
    g_autoptr(GString) text = file_read(AT_FDCWD, path, JOURNAL_BYTES_MAX, error);
    if (!text)
        return NULL;
    g_autoptr(json_t) whole = json_parse(span_of_string(text), error);
    const char *ref = json_get_string(whole, "ref");
    g_autoptr(Journal) journal = g_new(Journal, 1);
    *journal =
        (Journal){.files = g_array_new(FALSE, TRUE, sizeof(JournalFile)),
                  .move = {ref ? g_strcompress(ref) : NULL, g_strdup(json_get_string(whole, "old")),
                           g_strdup(json_get_string(whole, "new"))},
                  .note = json_incref(json_object_get(whole, "note"))};
    g_array_set_clear_func(journal->files, clear_file);
    if (whole &&
        (json_get_integer(whole, "format") == JOURNAL_FORMAT ||
         fail(error,
              "the file was written by a later Postern; upgrade Postern to undo that apply")) &&
        take_files(path, json_object_get(whole, "files"), journal->files, error) &&
        (journal->dirs = decode_entries(json_object_get(whole, "directories"), error)) &&
        (journal->move.old_index = decode_entries(json_object_get(whole, "old_index"), error)) &&
        (journal->move.new_index = decode_entries(json_object_get(whole, "new_index"), error)))
        return g_steal_pointer(&journal);
    g_prefix_error(error, "cannot read %s: ", path);
    return NULL;
}

void journal_free(Journal *journal)
{
    g_array_unref(journal->files);
    g_clear_pointer(&journal->dirs, g_tree_unref);
    branch_move_clear(&journal->move);
    json_decref(journal->note);
    g_free(journal);
}

guint64 journal_bytes(const char *path)
{
    g_autofree char *data = data_path(path);
    struct stat status;
    return stat(data, &status) == 0 ? (guint64)status.st_size : 0;
}

bool journal_remove(const char *path, GError **error)
{
    g_autofree char *data = data_path(path);
    return tree_remove(AT_FDCWD, path, error) && tree_remove(AT_FDCWD, data, error);
}
