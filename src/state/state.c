#include "state/state.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define SCRATCH_MAKER "maker"

/* Crockford's base 32, in ASCII order. Eleven digits hold the time in microseconds. */
static const char id_digits[] = "0123456789abcdefghjkmnpqrstvwxyz";
enum {
    ID_LEN = 11
};

char *state_dir(GError **error)
{
    const char *chosen = g_getenv("POSTERN_HOME");
    g_autofree char *path = chosen && *chosen
                                ? g_strdup(chosen)
                                : g_build_filename(g_get_user_state_dir(), "postern", NULL);
    if (!file_make_dirs(path, error)) {
        g_prefix_error(error, "set POSTERN_HOME to a directory of yours: ");
        return NULL;
    }
    g_autofree char *real = realpath(path, NULL);
    struct stat info;
    if (!real || stat(real, &info) < 0) {
        error_set_errno(error, "cannot open %s", path);
        return NULL;
    }
    if (info.st_uid != geteuid()) {
        error_set(error, "%s belongs to another user; set POSTERN_HOME to a directory of yours",
                  real);
        return NULL;
    }
    return g_steal_pointer(&real);
}

char *state_run_path(const char *state, const char *id, const char *file)
{
    return g_build_filename(state, "runs", id, file, NULL);
}

char *state_scratch_path(const char *state, const char *id, const char *file)
{
    return g_build_filename(state, "scratch", id, file, NULL);
}

char *state_id_at(gint64 time_us)
{
    char *id = g_malloc0(ID_LEN + 1);
    for (int i = 0; i < ID_LEN; i++)
        id[i] = id_digits[((guint64)time_us >> (5 * (ID_LEN - 1 - i))) & 31];
    return id;
}

bool state_is_id(const char *word)
{
    return strlen(word) == ID_LEN && strspn(word, id_digits) == ID_LEN;
}

static int newest_first(const void *a, const void *b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

char **state_list(const char *state, const char *kind)
{
    g_autofree char *path = g_build_filename(state, kind, ".", NULL);
    g_autoptr(DIR) dir = tree_open(AT_FDCWD, path);
    GPtrArray *ids = g_ptr_array_new();
    for (struct dirent *entry; dir && (entry = tree_next(dir));)
        if (state_is_id(entry->d_name))
            g_ptr_array_add(ids, g_strdup(entry->d_name));
    g_ptr_array_sort(ids, newest_first);
    g_ptr_array_add(ids, NULL);
    return (char **)g_ptr_array_free(ids, FALSE);
}

char *state_complete_id(const char *state, const char *word, GError **error)
{
    g_auto(GStrv) ids = state_list(state, "runs");
    const char *found = NULL;
    for (char **id = ids; *id && *word; id++) {
        if (g_ascii_strncasecmp(*id, word, strlen(word)) != 0)
            continue;
        if (found) {
            error_set(error, "\"%s\" could be run %s or %s; type more of the id", word, found, *id);
            return NULL;
        }
        found = *id;
    }
    if (!found)
        error_set(error, "there is no run \"%s\"; `postern ls` lists them", word);
    return g_strdup(found);
}

static Scratch *lock_scratch(const char *parent, const char *id, GError **error)
{
    g_autoptr(Scratch) scratch = g_new(Scratch, 1);
    *scratch =
        (Scratch){.id = g_strdup(id), .path = g_build_filename(parent, id, NULL), .maker = -1};
    scratch->lock = file_lock(scratch->path, LOCK_EX | LOCK_NB, error);
    return scratch->lock < 0 ? NULL : g_steal_pointer(&scratch);
}

/* Takes a POSIX record lock on a file in the directory. Unlike a lock from flock(2), such a lock
 * tells others the pid of its holder, and no child inherits it. Takes `made`, which may be NULL. */
static Scratch *lock_as_maker(Scratch *made, GError **error)
{
    g_autoptr(Scratch) scratch = made;
    if (!scratch)
        return NULL;
    scratch->maker = openat(scratch->lock, SCRATCH_MAKER, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (scratch->maker >= 0 &&
        fcntl(scratch->maker, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return g_steal_pointer(&scratch);
    error_set_errno(error, "cannot lock a file in %s", scratch->path);
    return NULL;
}

/* The lock on the parent keeps anyone from adopting a directory between its mkdir and its lock. */
Scratch *scratch_create_as(const char *state, const char *given, GError **error)
{
    g_autofree char *parent = g_build_filename(state, "scratch", NULL);
    AUTO_CLOSE int guard = file_make_dirs(parent, error) ? file_lock(parent, LOCK_SH, error) : -1;
    if (guard < 0)
        return NULL;
    for (gint64 time_us = g_get_real_time();; time_us++) {
        g_autofree char *id = g_strdup(given) ?: state_id_at(time_us);
        if (mkdirat(guard, id, 0700) == 0)
            return lock_as_maker(lock_scratch(parent, id, error), error);
        if (errno != EEXIST || given) {
            error_set_errno(error, "cannot make a directory in %s", parent);
            return NULL;
        }
    }
}

Scratch *scratch_create(const char *state, GError **error)
{
    return scratch_create_as(state, NULL, error);
}

Scratch *scratch_adopt(const char *state, const char *id, GError **error)
{
    g_autofree char *parent = g_build_filename(state, "scratch", NULL);
    AUTO_CLOSE int guard = file_lock(parent, LOCK_EX, error);
    return guard < 0 ? NULL : lock_scratch(parent, id, error);
}

/* Returns the pid that holds the record lock on `fd`; 0 if there is none, or if that process is
 * outside our PID namespace. */
static pid_t find_maker(int fd)
{
    struct flock held = {.l_type = F_WRLCK};
    return fcntl(fd, F_GETLK, &held) == 0 && held.l_type != F_UNLCK ? MAX(held.l_pid, 0) : 0;
}

/* If the same pid still holds the lock once the pidfd is open, the pid was not reused in
 * between. */
bool scratch_signal_maker(const char *state, const char *id, int number, GError **error)
{
    g_autofree char *path = state_scratch_path(state, id, SCRATCH_MAKER);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    pid_t pid = find_maker(fd);
    AUTO_CLOSE int process = pid ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    if (!pid || find_maker(fd) != pid)
        errno = ESRCH;
    else if (process >= 0 && syscall(SYS_pidfd_send_signal, process, number, NULL, 0) == 0)
        return true;
    return fail_errno(error, "cannot signal the supervisor of run %s", id);
}

char *scratch_path(const Scratch *scratch, const char *name)
{
    return g_build_filename(scratch->path, name, NULL);
}

void scratch_free(Scratch *scratch)
{
    if (!scratch)
        return;
    close_fd(&scratch->maker);
    close_fd(&scratch->lock);
    g_free(scratch->id);
    g_free(scratch->path);
    g_free(scratch);
}
