#include "sync/tree_watch.h"

#include "base/fd.h"
#include "base/tree.h"
#include "change/work_tree/install.h"
#include "workspace/repository.h"

#include <fcntl.h>
#include <sys/inotify.h>

/* A file counts when it is closed, so that a log which is kept open does not. */
#define EVENTS (IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE)

enum {
    EVENT_BYTES = 64 * 1024,
    READS_MAX = 16,                /* in one call, so that a flood of events cannot hold it */
    IGNORED_FILES_MAX = 10 * 1000, /* that are remembered */
};

struct TreeWatch {
    int top_fd;
    const char *user_root;
    int events;
    GHashTable *dirs; /* each watch descriptor to its directory's path */
    Entries *ignored; /* files that git has said it ignores */
};

/* Removes from `paths` those that git ignores. A directory's path ends in a slash, since it may not
 * exist in the user's tree. If git cannot tell, as for a path in a submodule, the rest are kept. */
static void drop_ignored(TreeWatch *watch, Entries *paths)
{
    g_autoptr(GString) input = g_string_new("");
    ENTRIES_FOREACH (node, paths) {
        g_string_append_printf(input, "./%s", (const char *)g_tree_node_key(node));
        g_string_append_c(input, '\0');
    }
    Git git = repository_git(watch->user_root);
    g_autoptr(GString) lines =
        input->len == 0 ? NULL
                        : git_run(&git, GIT_ARGS("check-ignore", "--no-index", "-z", "--stdin"),
                                  span_of_string(input), &(int){0}, NULL);
    if (!lines || lines->len == 0)
        return;
    g_autoptr(Entries) tracked = entries_of_paths(
        git_run(&git, GIT_ARGS("-c", "core.fsmonitor=", "ls-files", "-zci", "--exclude-standard"),
                span_of(""), NULL, NULL));
    if (g_tree_nnodes(watch->ignored) > IGNORED_FILES_MAX)
        g_tree_remove_all(watch->ignored);
    for (Span rest = span_of_string(lines), line; tracked && span_take(&rest, '\0', &line);) {
        const char *path = line.data + strlen("./");
        GTreeNode *next = g_tree_lower_bound(tracked, path);
        if (next && g_str_has_prefix(g_tree_node_key(next), path))
            continue;
        g_tree_remove(paths, path);
        entries_set(watch->ignored, path, &(Entry){0});
    }
}

static bool is_postern_or_git(const char *name)
{
    return g_str_equal(name, ".git") || g_str_has_prefix(name, INSTALL_TEMP_DIR_PREFIX);
}

/* Watches the directory `path`, and adds its subdirectories to `below`. One that is gone is
 * skipped. */
static bool add_dir(TreeWatch *watch, const char *path, Entries *below, GError **error)
{
    int fd = open_in_mount(watch->top_fd, *path ? path : ".", O_RDONLY | O_DIRECTORY, NULL);
    g_autoptr(DIR) dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir)
        return true;
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    int number = inotify_add_watch(watch->events, link, EVENTS | IN_EXCL_UNLINK);
    if (number < 0 || g_hash_table_size(watch->dirs) >= TREE_WATCH_DIRS_MAX)
        return fail(error,
                    "there are too many directories to watch; the limit is %d, or the setting "
                    "fs.inotify.max_user_watches if that is lower",
                    TREE_WATCH_DIRS_MAX);
    g_hash_table_insert(watch->dirs, GINT_TO_POINTER(number), g_strdup(path));
    for (struct dirent *entry; (entry = tree_next(dir));) {
        if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
            is_postern_or_git(entry->d_name))
            continue;
        g_autofree char *child = g_strconcat(path, entry->d_name, "/", NULL);
        entries_set(below, child, &(Entry){0});
    }
    return true;
}

/* Watches the directories among `paths`, and those below them. Goes level by level, so that one git
 * process checks each level. */
static bool add_trees(TreeWatch *watch, Entries *paths, GError **error)
{
    g_autoptr(Entries) level = g_tree_ref(paths);
    while (g_tree_nnodes(level) > 0) {
        g_autoptr(Entries) below = entries_new();
        ENTRIES_FOREACH (node, level) {
            const char *path = g_tree_node_key(node);
            if ((!*path || g_str_has_suffix(path, "/")) && !add_dir(watch, path, below, error))
                return false;
        }
        drop_ignored(watch, below);
        g_tree_unref(level);
        level = g_steal_pointer(&below);
    }
    return true;
}

static bool add_everything(TreeWatch *watch, GError **error)
{
    g_autoptr(Entries) top = entries_new();
    entries_set(top, "", &(Entry){0});
    g_tree_remove_all(watch->ignored);
    return add_trees(watch, top, error);
}

TreeWatch *tree_watch_new(int top_fd, const char *user_root, GError **error)
{
    g_autoptr(TreeWatch) watch = g_new(TreeWatch, 1);
    *watch = (TreeWatch){top_fd, user_root, inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                         g_hash_table_new_full(NULL, NULL, NULL, g_free), entries_new()};
    return (watch->events >= 0 || fail_errno(error, "cannot watch files")) &&
                   add_everything(watch, error)
               ? g_steal_pointer(&watch)
               : NULL;
}

int tree_watch_fd(const TreeWatch *watch)
{
    return watch->events;
}

/* Adds the event's path to `changed`, unless it is known not to matter. */
static void take_event(TreeWatch *watch, const struct inotify_event *event, Entries *expected,
                       Entries *changed)
{
    const char *dir = g_hash_table_lookup(watch->dirs, GINT_TO_POINTER(event->wd));
    if (event->mask & IN_IGNORED)
        g_hash_table_remove(watch->dirs, GINT_TO_POINTER(event->wd));
    if (!dir || event->len == 0 || is_postern_or_git(event->name))
        return;
    g_autofree char *path = g_strconcat(dir, event->name, event->mask & IN_ISDIR ? "/" : "", NULL);
    bool is_own = expected && event->mask & IN_MOVE && g_tree_remove(expected, path);
    if (!is_own && !g_tree_lookup(watch->ignored, path))
        entries_set(changed, path, &(Entry){0});
}

bool tree_watch_read(TreeWatch *watch, Entries *expected, bool *has_changed, GError **error)
{
    g_autoptr(Entries) changed = entries_new();
    g_autofree char *bytes = g_malloc(EVENT_BYTES);
    bool must_look_anew = false;
    ssize_t len;
    for (int i = 0; i < READS_MAX && (len = read(watch->events, bytes, EVENT_BYTES)) > 0; i++) {
        for (size_t at = 0; at < (size_t)len;) {
            const struct inotify_event *event = (const void *)(bytes + at);
            must_look_anew |= event->mask & IN_Q_OVERFLOW ||
                              (event->len > 0 && g_str_equal(event->name, ".gitignore"));
            take_event(watch, event, expected, changed);
            at += sizeof *event + event->len;
        }
    }
    drop_ignored(watch, changed);
    *has_changed |= must_look_anew || g_tree_nnodes(changed) > 0;
    return must_look_anew ? add_everything(watch, error) : add_trees(watch, changed, error);
}

void tree_watch_free(TreeWatch *watch)
{
    close_fd(&watch->events);
    g_hash_table_unref(watch->dirs);
    g_tree_unref(watch->ignored);
    g_free(watch);
}
