#include "change/conversation.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "base/values.h"
#include "change/agent_history.h"
#include "change/sqlite_log.h"
#include "change/tree_copy.h"
#include "credentials/run_secrets.h"
#include "state/state.h"

#include <fcntl.h>

/* A file is read in windows that overlap by VALUE_SPREAD_MAX, so a value is whole in one of them.
 */
enum {
    WINDOW_BYTES = 4 << 20
};

typedef struct {
    char *path; /* from the top of the history */
    struct stat info;
} HistoryFile;

typedef struct {
    int top;       /* the history's directory, or -1 */
    char **parts;  /* the names there that are wanted; NULL for all */
    GArray *files; /* of HistoryFile: the regular files that are not empty */
    bool is_whole; /* nothing was out of reach or past a limit */
} Listing;

static void history_file_clear(void *file)
{
    g_free(((HistoryFile *)file)->path);
}

static void listing_clear(Listing *listing)
{
    close_fd(&listing->top);
    g_strfreev(listing->parts);
    g_array_unref(listing->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

static bool note_entry(void *data, const char *path, const struct stat *info,
                       const char *link G_GNUC_UNUSED)
{
    Listing *listing = data;
    if (*path && !strchr(path, '/') && listing->parts)
        return g_strv_contains((const char *const *)listing->parts, path);
    if (strlen(path) > CONVERSATION_PATH_BYTES_MAX)
        return listing->is_whole = false;
    if (S_ISREG(info->st_mode) && info->st_size > 0)
        g_array_append_vals(listing->files, &(HistoryFile){g_strdup(path), *info}, 1);
    return true;
}

/* With `has_ended`, what the run made unreadable is made readable. */
static Listing list_files(const char *state, const char *id, const json_t *preset, bool has_ended)
{
    g_autofree char *dir = state_run_path(state, id, RUN_HISTORY);
    Listing listing = {open(dir, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
                       preset ? history_dir_names(preset) : NULL,
                       g_array_new(FALSE, FALSE, sizeof(HistoryFile)), true};
    g_array_set_clear_func(listing.files, history_file_clear);
    TreeCopy walk = {.entries_left = CONVERSATION_ENTRIES_MAX,
                     .wants = note_entry,
                     .data = &listing,
                     .makes_readable = has_ended};
    if (listing.top >= 0 && !tree_copy(&walk, listing.top, ".", TREE_COPY_NOWHERE, NULL, NULL))
        listing.is_whole = false;
    return listing;
}

static const HistoryFile *file_at(const Listing *listing, guint index)
{
    return &g_array_index(listing->files, HistoryFile, index);
}

static const char *name_of(const HistoryFile *file)
{
    const char *slash = strrchr(file->path, '/');
    return slash ? slash + 1 : file->path;
}

/* A live run may have put something else in the file's place. */
static int open_file(const Listing *listing, const HistoryFile *file, int mode)
{
    AUTO_CLOSE int fd = open_in_mount(listing->top, file->path, mode | O_NONBLOCK | O_NOCTTY, NULL);
    struct stat info;
    return fd >= 0 && fstat(fd, &info) == 0 && S_ISREG(info.st_mode) ? take_fd(&fd) : -1;
}

/* Returns false to stop. */
typedef bool (*WindowReader)(void *data, int fd, off_t at, const GString *window);

/* Returns whether `reader` got all of the file, and never asked to stop. */
static bool read_windows(int fd, const HistoryFile *file, uint64_t *bytes_left, WindowReader reader,
                         void *data)
{
    off_t size = file->info.st_size;
    if (fd < 0 || (uint64_t)size > *bytes_left)
        return false;
    *bytes_left -= (uint64_t)size;
    g_autoptr(GString) window = g_string_new(NULL);
    for (off_t at = 0; at < size; at += WINDOW_BYTES) {
        g_string_set_size(window, (size_t)MIN(size - at, WINDOW_BYTES + VALUE_SPREAD_MAX));
        if (pread(fd, window->str, window->len, at) != (ssize_t)window->len ||
            !reader(data, fd, at, window))
            return false;
    }
    return true;
}

bool conversation_is_named(const char *state, const char *id, const json_t *preset,
                           const char *session)
{
    g_auto(Listing) listing = list_files(state, id, preset, false);
    for (guint i = 0; i < listing.files->len; i++)
        if (strstr(name_of(file_at(&listing, i)), session))
            return true;
    return false;
}

typedef struct {
    const char *text;
    bool is_found;
} Search;

static bool search_window(void *data, int fd G_GNUC_UNUSED, off_t at G_GNUC_UNUSED,
                          const GString *window)
{
    Search *search = data;
    search->is_found = memmem(window->str, window->len, search->text, strlen(search->text)) != NULL;
    return !search->is_found;
}

bool conversation_mentions(const char *state, const char *id, const json_t *preset,
                           const char *session, uint64_t *bytes_left)
{
    g_auto(Listing) listing = list_files(state, id, preset, false);
    Search search = {session};
    for (guint i = 0; i < listing.files->len && !search.is_found; i++) {
        AUTO_CLOSE int fd = open_file(&listing, file_at(&listing, i), O_RDONLY);
        read_windows(fd, file_at(&listing, i), bytes_left, search_window, &search);
    }
    return search.is_found;
}

char *conversation_newest_session(const char *state, const char *id, const json_t *preset)
{
    g_auto(Listing) listing = list_files(state, id, preset, false);
    char *session = NULL;
    struct timespec newest = {0};
    for (guint i = 0; i < listing.files->len; i++) {
        const HistoryFile *file = file_at(&listing, i);
        const char *name = name_of(file), *suffix = strchrnul(name, '.');
        g_autofree char *stem = g_strndup(name, (size_t)(suffix - name));
        if (!g_str_equal(suffix, CONVERSATION_SUFFIX) || !g_uuid_string_is_valid(stem) ||
            (session && file_time_is_before(file->info.st_mtim, newest)))
            continue;
        g_free(session);
        session = g_steal_pointer(&stem);
        newest = file->info.st_mtim;
    }
    return session;
}

bool conversation_copy(const char *state, const char *id, const char *to_id,
                       const Identity *identity, GError **error)
{
    g_autofree char *from = state_run_path(state, id, RUN_HISTORY);
    g_autofree char *to = state_run_path(state, to_id, RUN_HISTORY);
    AUTO_CLOSE int top = open(from, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    /* On a worker, a thread that starts again has the id that it had. */
    if ((top < 0 && errno == ENOENT) || g_str_equal(id, to_id))
        return true;
    TreeCopy copy = {identity, CONVERSATION_BYTES_MAX, CONVERSATION_ENTRIES_MAX,
                     .makes_readable = true};
    g_autoptr(GError) cause = NULL;
    if (tree_copy(&copy, top, ".", AT_FDCWD, to, &cause))
        return true;
    tree_remove(AT_FDCWD, to, NULL);
    return fail(error,
                "the agent's history in run %s cannot be copied: %s\n"
                "the limits are %d MiB and %d files; remove what you do not need from %s",
                id, cause->message, CONVERSATION_BYTES_MAX >> 20, CONVERSATION_ENTRIES_MAX, from);
}

static bool redact_window(void *values, int fd, off_t at, const GString *window)
{
    g_autoptr(GString) hidden = g_string_new_len(window->str, (gssize)window->len);
    values_hide(values, hidden);
    return g_string_equal(hidden, window) ||
           pwrite(fd, hidden->str, hidden->len, at) == (ssize_t)hidden->len;
}

/* The file keeps its time, by which an agent tells its newest conversation. */
static bool redact_file(const Listing *listing, const HistoryFile *file, Values *values,
                        uint64_t *bytes_left)
{
    if (!(file->info.st_mode & S_IWUSR)) {
        AUTO_CLOSE int read_only = open_file(listing, file, O_RDONLY);
        fchmod(read_only, (file->info.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
    }
    AUTO_CLOSE int fd = open_file(listing, file, O_RDWR);
    size_t frames = (uint64_t)file->info.st_size <= *bytes_left ? sqlite_log_count_frames(fd) : 0;
    bool is_done = read_windows(fd, file, bytes_left, redact_window, values);
    is_done &= sqlite_log_mend(fd, frames);
    futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, file->info.st_mtim});
    return is_done;
}

static bool redact(const Listing *listing, const GPtrArray *secrets)
{
    if (!secrets || secrets->len == 0)
        return true;
    g_autoptr(Values) values = values_new(secrets, false);
    uint64_t bytes_left = CONVERSATION_BYTES_MAX;
    bool is_done = listing->is_whole;
    for (guint i = 0; i < listing->files->len; i++)
        is_done &= redact_file(listing, file_at(listing, i), values, &bytes_left);
    return is_done;
}

void conversation_close(const char *state, Record *record, const GPtrArray *secrets,
                        const Observer *observer)
{
    g_auto(Listing) listing = list_files(state, record->id, NULL, true);
    record->resumable &= listing.files->len > 0;
    if (listing.files->len == 0 && listing.is_whole)
        return;
    g_autoptr(GPtrArray) loaded = NULL;
    g_autoptr(GError) error = NULL;
    if ((secrets || run_secrets_load(state, record, &loaded, &error)) &&
        redact(&listing, secrets ?: loaded))
        return;
    g_autofree char *warning = g_strdup_printf(
        "the agent's history may still hold a secret: %s; to remove it: postern rm %s",
        error ? error->message : "a part of it is too large or too deep to search", record->id);
    codec_add_text(&record->warnings, warning);
    observer_say(observer, NOTICE_WARNING, "%s", warning);
}
