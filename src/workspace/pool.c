#include "workspace/pool.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "workspace/git/bare.h"

#include <fcntl.h>
#include <sys/stat.h>

#define TICKET "ticket"

static DIR *lock_pool(const char *path, GError **error)
{
    g_autoptr(DIR) dir = tree_open(AT_FDCWD, path);
    if (dir && TEMP_FAILURE_RETRY(flock(dirfd(dir), LOCK_EX)) == 0)
        return g_steal_pointer(&dir);
    error_set_errno(error, "cannot lock %s", path);
    return NULL;
}

bool pool_is_claimed(const char *slot)
{
    g_autofree char *path = g_build_filename(slot, "claims", NULL);
    g_autoptr(DIR) claims = tree_open(AT_FDCWD, path);
    if (!claims)
        return errno != ENOENT;
    bool claimed = false;
    for (struct dirent *entry; (entry = tree_next(claims));) {
        if (faccessat(dirfd(claims), entry->d_name, F_OK, 0) < 0 && errno == ENOENT)
            unlinkat(dirfd(claims), entry->d_name, 0);
        else
            claimed = true;
    }
    return claimed;
}

static char *read_label(const char *slot)
{
    g_autofree char *path = g_build_filename(slot, "label", NULL);
    return g_file_read_link(path, NULL);
}

static bool remove_label(const char *slot, GError **error)
{
    g_autofree char *path = g_build_filename(slot, "label", NULL);
    return tree_remove(AT_FDCWD, path, error);
}

/* The label is the target of a symlink, because a symlink is written in one atomic step. */
bool pool_set_label(const char *slot, const char *label, GError **error)
{
    g_autofree char *path = g_build_filename(slot, "label", NULL);
    return symlink(label, path) == 0 || fail_errno(error, "cannot write %s", path);
}

bool pool_add_claim(const char *slot, const char *scratch_dir, GError **error)
{
    /* The random name keeps a later run in the same scratch directory from reviving the claim. */
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *tickets = g_build_filename(scratch_dir, TICKET, NULL);
    g_autofree char *ticket = g_build_filename(tickets, name, NULL);
    g_autofree char *claim = g_build_filename(slot, "claims", name, NULL);
    if (!bare_write(BARE_DIR(tickets), name, "", error) ||
        !bare_make_dir(BARE_DIR(slot), "claims", error))
        return false;
    return symlink(ticket, claim) == 0 || fail_errno(error, "cannot write %s", claim);
}

static char *choose(const PoolRequest *request)
{
    enum {
        UNUSABLE,
        EMPTY,
        WARM,
        WANTED
    } best_rank = UNUSABLE;
    char *best = NULL;
    for (int number = 0; number < (best ? POOL_KEPT_MAX : POOL_SLOTS_MAX); number++) {
        g_autofree char *slot = g_strdup_printf("%s/%d", request->dir, number);
        g_autofree char *label = read_label(slot);
        bool wanted = label && g_strcmp0(label, request->share) == 0;
        unsigned rank = wanted ? WANTED : pool_is_claimed(slot) ? UNUSABLE : label ? WARM : EMPTY;
        if (rank > best_rank) {
            g_free(best);
            best = g_steal_pointer(&slot);
            best_rank = rank;
        }
    }
    return best;
}

char *pool_claim(const PoolRequest *request, char **label, GError **error)
{
    *label = NULL;
    g_autoptr(DIR) lock =
        file_make_dirs(request->dir, error) ? lock_pool(request->dir, error) : NULL;
    if (!lock)
        return NULL;
    g_autofree char *slot = choose(request);
    if (!slot) {
        error_set(error, "all %d checkouts in %s are in use by other runs; wait for one to end",
                  POOL_SLOTS_MAX, request->dir);
        return NULL;
    }
    g_autofree char *found = read_label(slot);
    bool as_it_is = found && g_strcmp0(found, request->share) == 0;
    if ((!as_it_is && !remove_label(slot, error)) ||
        !pool_add_claim(slot, request->scratch_dir, error))
        return NULL;
    utimensat(AT_FDCWD, slot, NULL, 0);
    *label = g_steal_pointer(&found);
    return g_steal_pointer(&slot);
}

bool pool_release(const char *slot, const char *scratch_dir, GError **error)
{
    g_autofree char *tickets = g_build_filename(scratch_dir, TICKET, NULL);
    g_autofree char *pool = g_path_get_dirname(slot);
    g_autoptr(DIR) slots = lock_pool(pool, error);
    if (!slots || !tree_remove(AT_FDCWD, tickets, error))
        return false;
    for (struct dirent *entry; (entry = tree_next(slots));) {
        g_autofree char *other = g_build_filename(pool, entry->d_name, NULL);
        if (!pool_is_claimed(other) && g_ascii_strtoll(entry->d_name, NULL, 10) >= POOL_KEPT_MAX &&
            !(remove_label(other, error) && tree_remove(AT_FDCWD, other, error)))
            return false;
    }
    return true;
}
