#include "handoff/sessions.h"

#include "base/fd.h"
#include "base/tree.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    HEAD_BYTES = 256 << 10 /* enough unless a first message is very long */
};

typedef struct {
    gint64 written_ns;
    char path[];
} File;

static void list_files(const char *path, unsigned depth, GPtrArray *files)
{
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    for (const char *name;
         dir && files->len <= SESSION_FILES_MAX && (name = g_dir_read_name(dir));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        struct stat info;
        if (depth > 0) {
            list_files(inner, depth - 1, files);
        } else if (g_str_has_suffix(name, ".jsonl") && stat(inner, &info) == 0 &&
                   S_ISREG(info.st_mode)) {
            File *file = g_malloc(sizeof *file + strlen(inner) + 1);
            file->written_ns = info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec;
            g_stpcpy(file->path, inner);
            g_ptr_array_add(files, file);
        }
    }
}

static char *home_of(const TranscriptFormat *format)
{
    const char *named = g_getenv(format->home_variable);
    return named && *named ? g_strdup(named)
                           : g_build_filename(g_get_home_dir(), format->home, NULL);
}

static void list_transcripts(const TranscriptFormat *format, GPtrArray *files)
{
    g_autofree char *home = home_of(format), *dir = g_build_filename(home, format->dir, NULL);
    list_files(dir, format->depth, files);
}

static int newest_first(const void *a, const void *b)
{
    const File *left = *(File *const *)a, *right = *(File *const *)b;
    return (left->written_ns < right->written_ns) - (left->written_ns > right->written_ns)
               ?: strcmp(right->path, left->path);
}

/* Reads at most the first `wanted` bytes of a file. Bytes that are appended meanwhile are
 * ignored. */
static GString *read_start(const char *path, size_t wanted, GError **error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0
            ? !fail_errno(error, "cannot open the transcript")
            : !S_ISREG(info.st_mode) && !fail(error, "the transcript is not a file"))
        return NULL;
    size_t size = MIN(wanted, (size_t)info.st_size), got = 0;
    if (size > SESSION_BYTES_MAX) {
        error_set(error, "the transcript is over %d MiB", SESSION_BYTES_MAX >> 20);
        return NULL;
    }
    g_autoptr(GString) text = g_string_set_size(g_string_new(NULL), size);
    for (ssize_t count = 1; got < size && count > 0; got += (size_t)count) {
        if ((count = TEMP_FAILURE_RETRY(read(fd, text->str + got, size - got))) < 0) {
            error_set_errno(error, "cannot read the transcript");
            return NULL;
        }
    }
    return g_string_truncate(g_steal_pointer(&text), got);
}

static bool read_head(const char *path, TranscriptHead *head, GError **error)
{
    static const size_t tries[] = {HEAD_BYTES, SESSION_BYTES_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(tries) && !head->format; i++) {
        g_autoptr(GString) text = read_start(path, tries[i], error);
        if (!text || !transcript_read_head(span_of_string(text), head, error))
            return fail_prefix(error, "%s: ", path);
    }
    return true;
}

/* A name ends with the file's id. After a rewind, Codex puts the session's id before that. */
static bool is_named(const char *path, const char *id, const char *after)
{
    g_autofree char *words = g_strconcat(id, after, NULL);
    return g_uuid_string_is_valid(id) && strstr(strrchr(path, '/'), words);
}

static char *find_base(const char *path, const TranscriptHead *head, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *beside = g_path_get_dirname(path), *home = home_of(head->format),
                    *archive = g_build_filename(home, "archived_sessions", NULL);
    list_files(beside, 0, files);
    list_transcripts(head->format, files);
    list_files(archive, 0, files);
    for (guint i = 0; i < files->len; i++) {
        const File *file = files->pdata[i];
        if (is_named(file->path, head->base, ".jsonl"))
            return g_strdup(file->path);
    }
    error_set(error, "%s continues the transcript %.36s, which is missing or compressed", path,
              head->base);
    return NULL;
}

/* `size` is SIZE_MAX for the whole file. */
static bool read_messages(LocalSession *session, const char *path, size_t size, size_t room,
                          unsigned depth, GError **error)
{
    g_autoptr(GString) text = read_start(path, size, error);
    g_auto(TranscriptHead) head = {0};
    if (!text || !transcript_read_head(span_of_string(text), &head, error))
        return fail_prefix(error, "%s: ", path);
    if (head.format != session->head.format ||
        (size != SIZE_MAX && (text->len != size || text->str[size - 1] != '\n')))
        return fail(error,
                    "this conversation begins in the transcript %s, which has since been edited, "
                    "so its earlier part cannot be read; hand off another conversation",
                    path);
    if (text->len > room || depth > SESSION_BASES_MAX)
        return fail(error,
                    "%s and the transcripts that it continues are over %d MiB, or over %d files",
                    session->path, SESSION_BYTES_MAX >> 20, SESSION_BASES_MAX);
    g_autofree char *base = head.base ? find_base(path, &head, error) : NULL;
    if (head.base && !(base && read_messages(session, base, head.base_bytes, room - text->len,
                                             depth + 1, error)))
        return false;
    return transcript_read(head.format, span_of_string(text), session->conversation,
                           &session->lacks_start, error) ||
           fail_prefix(error, "%s: ", path);
}

/* Whether `cwd` is in the work tree `root`. A nested work tree does not count, since it has other
 * code. */
static bool was_started_in(const char *cwd, const char *root)
{
    if (!g_path_is_absolute(cwd))
        return false;
    g_autofree char *at = realpath(cwd, NULL) ?: g_canonicalize_filename(cwd, "/");
    if (!path_is_within(at, root))
        return false;
    while (strlen(at) > strlen(root)) {
        g_autofree char *below = at, *git = g_build_filename(below, ".git", NULL);
        at = g_path_get_dirname(below);
        if (access(git, F_OK) == 0)
            return false;
    }
    return true;
}

static bool load(const SessionQuery *query, const char *path, LocalSession *session, GError **error)
{
    session->path = g_strdup(path);
    session->conversation = conversation_new();
    session->is_elsewhere = !was_started_in(session->head.cwd, query->root);
    return read_messages(session, path, SIZE_MAX, SESSION_BYTES_MAX, 0, error);
}

static bool load_named(const SessionQuery *query, const char *path, LocalSession *session,
                       GError **error)
{
    const TranscriptHead *head = &session->head;
    if (!read_head(path, &session->head, error))
        return false;
    if (!head->format)
        return fail(error,
                    "the file %s is not a transcript of Claude Code or Codex, or has no messages",
                    path);
    if (query->agent && !g_str_equal(query->agent, head->format->agent))
        return fail(error, "%s is a transcript of %s, but --agent names another agent", path,
                    head->format->title);
    if (head->is_subagent)
        return fail(
            error,
            "%s is a sub-agent's transcript, not a conversation with you; name the main session",
            path);
    return load(query, path, session, error) &&
           (session->conversation->len > 0 || fail(error, "%s has no message", path));
}

static bool load_newest(const SessionQuery *query, const GPtrArray *files, LocalSession *session,
                        GError **error)
{
    /* A session's newest file stands for it, even if a rewind has left that empty. */
    g_autoptr(json_t) seen = json_object();
    for (guint i = 0; i < files->len; i++, local_session_clear(session)) {
        const File *file = files->pdata[i];
        const TranscriptHead *head = &session->head;
        g_autoptr(GError) cause = NULL;
        if (!read_head(file->path, &session->head, &cause))
            query->passed_over(cause);
        if (!head->format || head->is_subagent || !was_started_in(head->cwd, query->root) ||
            json_object_get(seen, head->session))
            continue;
        if (!load(query, file->path, session, error))
            return false;
        if (session->conversation->len > 0)
            return true;
        json_object_set_new(seen, head->session, json_true());
    }
    return fail(error,
                "found no conversation of Claude Code or Codex that was started in %s\n"
                "name one with --session ID or --transcript FILE",
                query->root);
}

bool session_find(const SessionQuery *query, LocalSession *session, GError **error)
{
    if (query->path && query->id)
        return fail(error, "choose one of --session and --transcript");
    if (query->path)
        return load_named(query, query->path, session, error);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    bool is_known = false;
    for (const TranscriptFormat *const *format = transcript_formats; *format; format++) {
        if (query->agent && !g_str_equal(query->agent, (*format)->agent))
            continue;
        is_known = true;
        list_transcripts(*format, files);
    }
    if (!is_known)
        return fail(error, "--agent takes claude or codex");
    if (files->len > SESSION_FILES_MAX)
        return fail(error, "there are over %d transcripts; name one with --transcript FILE",
                    SESSION_FILES_MAX);
    g_ptr_array_sort(files, newest_first);
    if (!query->id)
        return load_newest(query, files, session, error);
    for (guint i = 0; i < files->len; i++) {
        const File *file = files->pdata[i];
        if (is_named(file->path, query->id, ".jsonl") || is_named(file->path, query->id, "_"))
            return load_named(query, file->path, session, error);
    }
    return fail(error, "found no session %s; give its whole id, or --transcript FILE", query->id);
}

void local_session_clear(LocalSession *session)
{
    g_free(session->path);
    transcript_head_clear(&session->head);
    g_clear_pointer(&session->conversation, g_ptr_array_unref);
    *session = (LocalSession){0};
}
