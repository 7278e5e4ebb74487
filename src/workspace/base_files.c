#include "workspace/base_files.h"

#include <sys/stat.h>

static GString *ask(const Git *git, const char *how, const BaseFile *files, size_t count,
                    GError **error)
{
    g_autoptr(GString) ids = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (files[i].state == BASE_FILE_READ)
            g_string_append_printf(ids, "%s\n", files[i].entry.id);
    if (ids->len == 0)
        return g_steal_pointer(&ids);
    return git_run(git, GIT_ARGS("cat-file", how, "--buffer"), span_of_string(ids), NULL, error);
}

static bool measure(const Git *git, BaseFile *files, size_t count, size_t file_bytes_max,
                    GError **error)
{
    g_autoptr(GString) sizes = ask(git, "--batch-check=%(objectsize)", files, count, error);
    if (!sizes)
        return false;
    Span rest = span_of_string(sizes), line;
    size_t room = BASE_FILES_BYTES_MAX;
    for (BaseFile *file = files; file < files + count; file++) {
        if (file->state != BASE_FILE_READ)
            continue;
        if (!span_take(&rest, '\n', &line))
            return fail_git_output(error, "cat-file");
        if (memchr(line.data, ' ', line.len)) { /* "ID missing" */
            file->state = BASE_FILE_UNFETCHED;
            continue;
        }
        file->contents.len = g_ascii_strtoull(line.data, NULL, 10);
        if (file->contents.len > file_bytes_max)
            file->state = BASE_FILE_TOO_LARGE;
        else if (file->contents.len > room)
            file->state = BASE_FILE_NO_ROOM;
        else
            room -= file->contents.len;
    }
    return true;
}

GString *base_files_read(const Git *git, BaseFile *files, size_t count, size_t file_bytes_max,
                         GError **error)
{
    for (size_t i = 0; i < count; i++)
        files[i].state = S_ISREG(files[i].entry.mode) ? BASE_FILE_READ : BASE_FILE_NOT_PLAIN;
    if (!measure(git, files, count, file_bytes_max, error))
        return NULL;
    g_autoptr(GString) batch = ask(git, "--batch", files, count, error);
    if (!batch)
        return NULL;
    /* Git prints each object as a header line, its bytes, and a newline. */
    Span rest = span_of_string(batch), line;
    for (BaseFile *file = files; file < files + count; file++) {
        if (file->state != BASE_FILE_READ)
            continue;
        if (!span_take(&rest, '\n', &line) || !span_starts_with(line, file->entry.id) ||
            rest.len <= file->contents.len) {
            error_set_git_output(error, "cat-file");
            return NULL;
        }
        file->contents.data = rest.data;
        rest = span_skip(rest, file->contents.len + 1);
    }
    return g_steal_pointer(&batch);
}

bool base_files_look_up(const Git *git, const char *commit, BaseFile *file, GError **error)
{
    g_autofree char *line =
        git_line(git, GIT_ARGS("ls-tree", "--full-tree", commit, "--", file->path), error);
    if (!line)
        return false;
    g_auto(GStrv) fields = g_strsplit_set(line, " \t", 4);
    file->entry = g_strv_length(fields) == 4 ? entry_parse(fields[0], fields[2]) : (Entry){0};
    return true;
}
