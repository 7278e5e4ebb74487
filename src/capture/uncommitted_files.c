/* The search has four steps:
 *
 *   1. Known paths: those that the checkout or the run's HEAD has, and that may have changed.
 *   2. New paths: a walk below each touched path, which enters no ignored directory.
 *   3. Files past the size limits are dropped, and git stores the rest as blobs.
 *   4. Each blob is compared with the run's HEAD, and sorted into one of the sets of the result. */
#include "capture/uncommitted_files.h"

#include "base/tree.h"
#include "capture/busy_files.h"
#include "capture/sizes.h"
#include "workspace/capture.h"

#define ATTRIBUTES_NAME ".gitattributes"

typedef struct {
    const Search *in;
    UncommittedFiles *found;
    Entries *known;   /* the paths of step 1 */
    Entries *to_read; /* the files for git to store, each with its earlier entry */
    guint64 bytes;    /* of `to_read` */
    size_t seen;
} Walk;

static const Entry nothing;

static Entry in_checkout(const Search *search, const char *path)
{
    const IndexItem *item = index_file_find(search->checkout_index, path);
    return item ? index_file_entry(search->checkout_index, item) : nothing;
}

static Entry in_base(const Search *search, const char *path)
{
    const Entry *entry = g_tree_lookup(search->external, path);
    return entry ? *entry : in_checkout(search, path);
}

static Entry in_head(const Search *search, const char *path)
{
    const Entry *entry = g_tree_lookup(search->committed, path);
    return entry ? *entry : in_base(search, path);
}

static bool is_submodule(const Search *search, const char *path)
{
    return in_head(search, path).mode == MODE_SUBMODULE ||
           in_base(search, path).mode == MODE_SUBMODULE;
}

/* A submodule's file that the run has committed as one of the repository's own does not count. */
static bool is_in_submodule(const Search *search, const char *path)
{
    g_autofree char *parent = g_strdup(path);
    for (char *slash; (slash = strrchr(parent, '/'));) {
        *slash = '\0';
        if (is_submodule(search, parent))
            return !in_head(search, path).mode;
    }
    return false;
}

static bool is_staged(const Search *search, const char *path)
{
    IndexRange range = search->index ? index_file_within(search->index, path) : (IndexRange){0};
    return range.first < range.end;
}

static bool is_sparse(const Search *search, const char *path)
{
    const IndexItem *item = index_file_find(search->index ?: search->checkout_index, path);
    return item && item->sparse;
}

/* Notes that the work tree has `now` at `path`, if that differs from the run's HEAD. */
static void note_edit(Walk *walk, const char *path, const Entry *now)
{
    Entry head = in_head(walk->in, path);
    if (!entry_equal(now, &head))
        entries_set(walk->found->edits, path, now);
}

static void list_known(Walk *walk)
{
    const IndexFile *checkout_index = walk->in->checkout_index;
    ENTRIES_FOREACH (node, walk->in->touched) {
        IndexRange range = index_file_within(checkout_index, g_tree_node_key(node));
        for (size_t i = range.first; i < range.end; i++)
            entries_set(walk->known, checkout_index->items[i].path, &nothing);
    }
    entries_add_all(walk->known, walk->in->committed);
}

static bool choose_known(Walk *walk, GError **error)
{
    const Search *search = walk->in;
    ENTRIES_FOREACH (node, walk->known) {
        const char *path = g_tree_node_key(node);
        Entry head = in_head(search, path), base = in_base(search, path);
        struct stat status;
        if (entries_cover(search->excluded, path))
            continue;
        if (!work_tree_stat(search->tree_fd, path, &status, error))
            return false;
        bool as_it_should_be = status.st_mode
                                   ? S_ISDIR(status.st_mode) && is_submodule(search, path)
                                   : is_sparse(search, path);
        if (as_it_should_be)
            continue;
        if (status.st_mode && !entries_cover(search->touched, path) &&
            !is_in_submodule(search, path)) {
            note_edit(walk, path, &base);
        } else {
            Entry given = in_checkout(search, path);
            entries_set(walk->to_read, path, head.mode ? &head : &given);
            walk->bytes += (guint64)status.st_size;
        }
    }
    return true;
}

/* Those of the paths that the ignore rules match. */
static Entries *list_ignored(const Search *search, Entries *paths, GError **error)
{
    g_autoptr(GString) input = g_string_new("");
    ENTRIES_FOREACH (node, paths) {
        /* With "./", a name that begins with a colon is no pathspec magic. */
        g_string_append_printf(input, "./%s", (const char *)g_tree_node_key(node));
        g_string_append_c(input, '\0');
    }
    if (input->len == 0)
        return entries_new();
    int status;
    g_autoptr(GString) lines =
        git_run(search->tree->git, GIT_ARGS("check-ignore", "--no-index", "-z", "--stdin"),
                span_of_string(input), &status, error);
    if (!lines)
        return NULL;
    Entries *ignored = entries_new();
    for (Span rest = span_of_string(lines), line; span_take(&rest, '\0', &line);)
        if (span_starts_with(line, "./"))
            entries_set(ignored, line.data + 2, &nothing);
    return ignored;
}

static bool drop_ignored(Walk *walk, Entries *paths, GError **error)
{
    g_autoptr(Entries) ignored = list_ignored(walk->in, paths, error);
    if (!ignored)
        return false;
    ENTRIES_FOREACH (node, ignored) {
        const char *path = g_tree_node_key(node);
        /* A directory that Postern made to hold an included path is not the run's. */
        if (is_staged(walk->in, path) || entries_find_below(walk->known, path) ||
            entries_find_below(walk->in->excluded, path))
            continue;
        g_tree_remove(paths, path);
        entries_set(walk->found->ignored, path, &nothing);
    }
    return true;
}

/* A file that the run untracked and then edited is new work, unless it is ignored. */
static bool find_untracked(Walk *walk, GError **error)
{
    const Search *search = walk->in;
    g_autoptr(Entries) edited = entries_new();
    ENTRIES_FOREACH (node, walk->found->edits) {
        const char *path = g_tree_node_key(node);
        Entry base = in_base(search, path);
        if (base.mode && !in_head(search, path).mode && !is_staged(search, path))
            entries_set(entry_equal(&base, g_tree_node_value(node)) ? walk->found->untracked
                                                                    : edited,
                        path, &nothing);
    }
    g_autoptr(Entries) ignored = list_ignored(search, edited, error);
    if (ignored)
        entries_add_all(walk->found->untracked, ignored);
    return ignored != NULL;
}

static bool add_candidate(Walk *walk, Entries *level, const char *path, GError **error)
{
    const Search *search = walk->in;
    if (!work_tree_path_is_plain(path) || entries_cover(search->excluded, path))
        return true;
    struct stat status;
    if (!work_tree_stat(search->tree_fd, path, &status, error))
        return false;
    if (S_ISFIFO(status.st_mode) &&
        (g_str_has_suffix(path, ".gitignore") || g_str_has_suffix(path, ATTRIBUTES_NAME)))
        return fail(error, "the run left a named pipe at %s, which git would wait on for ever",
                    path);
    if (!status.st_mode || (!S_ISDIR(status.st_mode) && g_tree_lookup(walk->known, path)))
        return true;
    bool is_new_in_submodule =
        !entries_find_below(walk->known, path) &&
        (is_in_submodule(search, path) || (S_ISDIR(status.st_mode) && is_submodule(search, path)));
    entries_set(is_new_in_submodule ? walk->found->submodule : level, path,
                &(Entry){.mode = status.st_mode});
    walk->bytes += (guint64)status.st_size;
    if (++walk->seen > UNCOMMITTED_FILES_MAX)
        return fail(error,
                    "the run left more than %d new files that git does not ignore, which is too "
                    "many for a change",
                    UNCOMMITTED_FILES_MAX);
    return true;
}

/* Takes the files of one level, and returns what its directories hold. A repository that the run
 * made in a directory is taken as plain files, where git would take a link to it. */
static Entries *descend(Walk *walk, Entries *level, GError **error)
{
    g_autoptr(Entries) next = entries_new();
    ENTRIES_FOREACH (node, level) {
        const char *path = g_tree_node_key(node);
        if (!S_ISDIR(((const Entry *)g_tree_node_value(node))->mode)) {
            entries_set(walk->to_read, path, &nothing);
            continue;
        }
        g_autoptr(DIR) dir = tree_open(walk->in->tree_fd, path);
        /* the run may still be alive, and may have removed it */
        if (!dir && (errno == ENOENT || errno == ENOTDIR))
            continue;
        if (!dir) {
            error_set_errno(error, "cannot open %s", path);
            return NULL;
        }
        for (struct dirent *entry; (entry = tree_next(dir));) {
            g_autofree char *child = work_tree_join(path, entry->d_name);
            if (!add_candidate(walk, next, child, error))
                return NULL;
        }
    }
    return g_steal_pointer(&next);
}

/* Walks level by level, so that one git process checks each level against the ignore rules, and no
 * ignored directory is entered. */
static bool choose_new(Walk *walk, GError **error)
{
    g_autoptr(Entries) level = entries_new();
    ENTRIES_FOREACH (node, walk->in->touched)
        if (!entries_find_above(walk->in->touched, g_tree_node_key(node)) &&
            !add_candidate(walk, level, g_tree_node_key(node), error))
            return false;

    for (int depth = 0; g_tree_nnodes(level) > 0; depth++) {
        if (depth > UNCOMMITTED_DEPTH_MAX)
            return fail(error, "the run left directories more than %d deep", UNCOMMITTED_DEPTH_MAX);
        Entries *next = drop_ignored(walk, level, error) ? descend(walk, level, error) : NULL;
        if (!next)
            return false;
        g_tree_unref(level);
        level = next;
    }
    return true;
}

static bool drop_large(Walk *walk, GError **error)
{
    const Search *search = walk->in;
    if (walk->bytes > CAPTURE_FILE_BYTES_MAX &&
        !sizes_find_on_disk(search->tree->git, search->tree_fd, search->checkout_index,
                            walk->to_read, walk->found->large, error))
        return false;
    ENTRIES_FOREACH (node, walk->found->large) {
        Entry base = in_base(search, g_tree_node_key(node));
        g_tree_remove(walk->to_read, g_tree_node_key(node));
        note_edit(walk, g_tree_node_key(node), &base);
    }
    return true;
}

static void sort_file(Walk *walk, const char *path, const Entry *now)
{
    const Search *search = walk->in;
    Entry given = in_checkout(search, path), base = in_base(search, path),
          head = in_head(search, path);
    bool is_lfs_content = base.mode && g_tree_lookup(search->external, path) && now->mode &&
                          !entry_equal(now, &base) && !entry_equal(now, &head);
    if (is_in_submodule(search, path)) {
        if (!entry_equal(now, &given))
            entries_set(now->mode ? walk->found->submodule : walk->found->deleted, path, now);
    } else if (is_lfs_content && !entry_equal(now, &given)) {
        entries_set(walk->found->inexact, path, now);
    } else {
        note_edit(walk, path, is_lfs_content ? &base : now);
    }
}

static bool may_have_attributes(const Walk *walk)
{
    const IndexFile *checkout_index = walk->in->checkout_index;
    ENTRIES_FOREACH (node, walk->to_read)
        if (g_str_has_suffix(g_tree_node_key(node), ATTRIBUTES_NAME))
            return true;
    for (size_t i = 0; i < checkout_index->count; i++)
        if (g_str_has_suffix(checkout_index->items[i].path, ATTRIBUTES_NAME))
            return true;
    return false;
}

/* Where attributes call a file text, git stores it without the CRs of its line endings. */
static bool find_lost_endings(Walk *walk, GError **error)
{
    const WorkTree *tree = walk->in->tree;
    if (g_tree_nnodes(walk->to_read) == 0 || !may_have_attributes(walk))
        return true;
    g_autofree char *index = g_strconcat("GIT_INDEX_FILE=", tree->index_path, NULL);
    Git git = {tree->git->cwd, tree->git->git_dir, GIT_ARGS(index)};
    g_autoptr(GString) lines =
        git_run(&git, GIT_ARGS("ls-files", "--eol", "-z"), span_of(""), NULL, error);
    /* "i/STORED w/ON-DISK attr/ATTRIBUTES", a tab, and the path. */
    for (Span rest = lines ? span_of_string(lines) : span_of(""), path, fields;
         span_take(&rest, '\0', &path) && span_take(&path, '\t', &fields);) {
        g_autofree char *text = span_dup(fields);
        if (g_str_has_prefix(text, "i/lf") && g_tree_lookup(walk->to_read, path.data) &&
            (strstr(text, "w/mixed") || (strstr(text, "w/crlf") && !strstr(text, "eol=crlf"))) &&
            !is_in_submodule(walk->in, path.data))
            entries_set(walk->found->inexact, path.data, &nothing);
    }
    return lines != NULL;
}

bool uncommitted_files_find(const Search *search, UncommittedFiles *found, GError **error)
{
    *found = (UncommittedFiles){entries_new(), entries_new(), entries_new(), entries_new(),
                                entries_new(), entries_new(), entries_new(), entries_new()};
    g_autoptr(Entries) known = entries_new();
    g_autoptr(Entries) to_read = entries_new();
    Walk walk = {search, found, known, to_read};
    list_known(&walk);
    if (!choose_known(&walk, error) || !choose_new(&walk, error) || !drop_large(&walk, error))
        return false;
    g_autoptr(Entries) now =
        search->is_live ? busy_files_read_others(search->tree, search->tree_fd, search->written_fd,
                                                 to_read, found->busy, error)
                        : work_tree_read(search->tree, to_read, error);
    if (!now)
        return false;
    ENTRIES_FOREACH (node, now)
        sort_file(&walk, g_tree_node_key(node), g_tree_node_value(node));
    return find_untracked(&walk, error) && find_lost_endings(&walk, error);
}

void uncommitted_files_clear(UncommittedFiles *found)
{
    Entries *all[] = {found->edits,   found->untracked, found->ignored, found->submodule,
                      found->deleted, found->large,     found->inexact, found->busy};
    for (size_t i = 0; found->edits && i < G_N_ELEMENTS(all); i++)
        g_tree_unref(all[i]);
}
