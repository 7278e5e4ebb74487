#include "run/plan/base_policy.h"

#include "base/file.h"
#include "base/yaml.h"
#include "reader/client.h"
#include "workspace/base_files.h"
#include "workspace/layer.h"
#include "workspace/layer_git.h"

#include <fcntl.h>

enum {
    CACHED_BYTES_MAX = 64 << 20
};

struct BasePolicy {
    const Workspace *workspace;
    IndexFile *manifest; /* the base commit's config files, lockfiles and package manifests */
    char *cache_dir;
    /* Identifies this build of Postern in cache keys, since the lists of such files and of the
     * well-known registries are compiled in. */
    char *program;
};

/* A cache file holds one value, after a line with a checksum of the value and its key. A file that
 * was written for another key, or that a crash cut short, does not match its checksum. */
static char *checksum(const char *key, Span value)
{
    return g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)key, strlen(key),
                                   (const guchar *)value.data, value.len);
}

static GString *cache_read(const BasePolicy *base, const char *name, const char *key)
{
    g_autofree char *path = g_build_filename(base->cache_dir, name, NULL);
    g_autoptr(GString) cached = file_read(AT_FDCWD, path, CACHED_BYTES_MAX, NULL);
    Span value = cached ? span_of_string(cached) : span_of(""), line;
    if (!span_take(&value, '\n', &line))
        return NULL;
    g_autofree char *expected = checksum(key, value);
    return span_is(line, expected) ? g_string_new_len(value.data, (gssize)value.len) : NULL;
}

/* A failure is ignored: it only makes the next start slower. */
static void cache_write(const BasePolicy *base, const char *name, const char *key, Span value)
{
    g_autofree char *path = g_build_filename(base->cache_dir, name, NULL);
    g_autofree char *line = checksum(key, value);
    g_autoptr(GString) cached = g_string_append_c(g_string_new(line), '\n');
    g_string_append_len(cached, value.data, (gssize)value.len);
    if (file_make_dirs(base->cache_dir, NULL))
        file_replace(path, span_of_string(cached), false, NULL);
}

/* Whether `name` is .postern.yaml, or a likely misspelling of it. */
static bool looks_like_config(Span name)
{
    return span_is_caseless(name, CONFIG_REPOSITORY_FILE) || span_is_caseless(name, ".postern.yml");
}

static GString *filter_manifest(const Workspace *workspace, GError **error)
{
    g_autoptr(IndexFile) whole = workspace_read_base_index(workspace, error);
    if (!whole)
        return NULL;
    g_autoptr(Registries) registries = registries_new(REGISTRIES_OPEN);
    g_autoptr(Entries) kept = entries_new();
    for (const IndexItem *item = whole->items; item < whole->items + whole->count; item++) {
        if (looks_like_config((Span){item->path, strcspn(item->path, "/")}) ||
            registries_wants(registries, item->path)) {
            Entry entry = index_file_entry(whole, item);
            entries_set(kept, item->path, &entry);
        }
    }
    return index_file_format(kept, whole->sha256);
}

static IndexFile *load_manifest(const BasePolicy *base, GError **error)
{
    const char *commit = workspace_base(base->workspace);
    g_autofree char *key = g_strconcat(base->program, " ", commit, NULL);
    GString *index = cache_read(base, "files", key);
    if (!index) {
        if (!(index = filter_manifest(base->workspace, error)))
            return NULL;
        cache_write(base, "files", key, span_of_string(index));
    }
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(index);
    return index_file_parse(bytes, strlen(commit) == ID_TEXT_SIZE - 1, error);
}

BasePolicy *base_policy_open(const char *state, const Workspace *workspace, GError **error)
{
    struct stat program = {0};
    (void)stat("/proc/self/exe", &program);
    g_autofree char *hash =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, workspace_root(workspace), -1);
    g_autoptr(BasePolicy) base = g_new0(BasePolicy, 1);
    base->workspace = workspace;
    base->cache_dir = g_strdup_printf("%s/cache/policy/%.16s", state, hash);
    base->program = g_strdup_printf("%s %jd.%ld", POSTERN_VERSION, (intmax_t)program.st_ctim.tv_sec,
                                    program.st_ctim.tv_nsec);
    base->manifest = load_manifest(base, error);
    return base->manifest ? g_steal_pointer(&base) : NULL;
}

void base_policy_free(BasePolicy *base)
{
    g_clear_pointer(&base->manifest, index_file_free);
    g_free(base->cache_dir);
    g_free(base->program);
    g_free(base);
}

GString *base_policy_setup_inputs(const BasePolicy *base, char **patterns, GError **error)
{
    g_autofree char *lines = g_strjoinv("\n", patterns);
    g_autofree char *key =
        g_strconcat(workspace_checkout_commit(base->workspace), "\n", lines, NULL);
    GString *inputs = cache_read(base, "inputs", key);
    if (!inputs && (inputs = layer_list_inputs(base->workspace, patterns, error)))
        cache_write(base, "inputs", key, span_of_string(inputs));
    return inputs;
}

char *base_policy_setup_tag(const BasePolicy *base)
{
    g_autofree char *key = layer_git_tag_key(base->workspace);
    if (!key)
        return g_strdup("");
    GString *cached = cache_read(base, "tag", key);
    if (cached)
        return g_string_free(cached, FALSE);
    char *tag = layer_git_find_tag(base->workspace);
    /* A git that was interrupted also gives "", which must not be remembered. */
    if (*tag)
        cache_write(base, "tag", key, span_of(tag));
    return tag;
}

static GString *read_blobs(const BasePolicy *base, BaseFile *files, size_t count, size_t bytes_max,
                           GError **error)
{
    g_autofree char *git_dir = workspace_base_git_dir(base->workspace, error);
    return git_dir ? base_files_read(&(Git){.git_dir = git_dir}, files, count, bytes_max, error)
                   : NULL;
}

static Config *parse_requests(const BaseFile *file, GError **error)
{
    if (file->state == BASE_FILE_NOT_PLAIN || file->state == BASE_FILE_UNFETCHED) {
        error_set(
            error, "%s: %s", file->path,
            file->state == BASE_FILE_NOT_PLAIN
                ? "it must be a plain file, and not a symlink or a directory"
                : "this partial clone has not fetched the file; check it out so that git does");
        return NULL;
    }
    g_autoptr(Config) requests = config_new();
    return config_add_file(requests, FROM_REPOSITORY, file->path, file->contents, error)
               ? g_steal_pointer(&requests)
               : NULL;
}

/* A misspelt file is an error, because its author believes that its restrictions apply. */
static bool check_spelling(Span name, GError **error)
{
    return !looks_like_config(name) ||
           fail(error, "%.*s is not read; rename it to " CONFIG_REPOSITORY_FILE, (int)name.len,
                name.data);
}

static Config *no_requests(const BasePolicy *base, bool from_work_tree, GError **error)
{
    for (size_t i = 0; i < base->manifest->count; i++)
        if (!check_spelling(span_of(base->manifest->items[i].path), error))
            return NULL;
    /* An ignored file is an error. Otherwise a run could switch off an untracked .postern.yaml by
     * adding a line to .gitignore. */
    g_autofree char *path =
        g_build_filename(workspace_root(base->workspace), CONFIG_REPOSITORY_FILE, NULL);
    if (!from_work_tree || !g_file_test(path, G_FILE_TEST_EXISTS))
        return config_new();
    error_set(error, "git ignores " CONFIG_REPOSITORY_FILE
                     ", so its settings would not apply; remove it, or "
                     "track it with `git add -f " CONFIG_REPOSITORY_FILE "`");
    return NULL;
}

static Config *no_requests_at(const Git *git, const char *commit, GError **error)
{
    g_autoptr(GString) names =
        git_run(git, GIT_ARGS("ls-tree", "--full-tree", "--name-only", "-z", commit), (Span){0},
                NULL, error);
    if (!names)
        return NULL;
    for (Span name, rest = span_of_string(names); span_take(&rest, '\0', &name);)
        if (!check_spelling(name, error))
            return NULL;
    return config_new();
}

Config *base_policy_requests(const BasePolicy *base, bool from_work_tree, GError **error)
{
    BaseFile file = {.path = CONFIG_REPOSITORY_FILE};
    IndexRange range = index_file_within(base->manifest, file.path);
    if (range.first == range.end)
        return no_requests(base, from_work_tree, error);
    const IndexItem *item = index_file_find(base->manifest, file.path);
    if (item)
        file.entry = index_file_entry(base->manifest, item);

    g_autofree char *key = g_strdup_printf("%o %s", file.entry.mode, file.entry.id);
    g_autoptr(GString) bytes = cache_read(base, "config", key);
    if (bytes)
        file.contents = span_of_string(bytes);
    else if (!(bytes = read_blobs(base, &file, 1, YAML_BYTES_MAX, error)))
        return NULL;
    else if (file.state == BASE_FILE_READ)
        cache_write(base, "config", key, file.contents);
    return parse_requests(&file, error);
}

Config *base_policy_requests_at(const Git *git, const char *commit, GError **error)
{
    BaseFile file = {.path = CONFIG_REPOSITORY_FILE};
    if (!base_files_look_up(git, commit, &file, error))
        return NULL;
    if (!file.entry.mode)
        return no_requests_at(git, commit, error);
    g_autoptr(GString) bytes = base_files_read(git, &file, 1, YAML_BYTES_MAX, error);
    return bytes ? parse_requests(&file, error) : NULL;
}

static int depth(const BaseFile *file)
{
    int count = 0;
    for (const char *at = file->path; (at = strchr(at, '/')); at++)
        count++;
    return count;
}

static int shallower_first(const void *a, const void *b)
{
    return depth(a) - depth(b);
}

static GArray *select_files(const IndexFile *manifest, const Registries *registries)
{
    GArray *files = g_array_new(FALSE, FALSE, sizeof(BaseFile));
    for (const IndexItem *item = manifest->items; item < manifest->items + manifest->count; item++)
        if (registries_wants(registries, item->path))
            g_array_append_vals(files, &(BaseFile){item->path, index_file_entry(manifest, item)},
                                1);
    return files;
}

/* The cache key names everything that the list of registries depends on. */
static char *registries_key(const BasePolicy *base, const GArray *files, RegistriesMode mode)
{
    GString *key = g_string_new(base->program);
    g_string_append_printf(key, " %d", mode);
    for (guint i = 0; i < files->len; i++) {
        const BaseFile *file = &g_array_index(files, BaseFile, i);
        g_string_append_printf(key, "\n%o %s %zu %s", file->entry.mode, file->entry.id,
                               strlen(file->path), file->path);
    }
    return g_string_free(key, FALSE);
}

static json_t *describe_registries(Registries *registries, guint unread, GError **error)
{
    g_autoptr(Egress) egress = egress_new();
    if (!registries_apply(registries, egress, error))
        return NULL;
    json_t *warnings = registries_describe_warnings(registries);
    if (unread > 0)
        json_array_append_new(
            warnings,
            json_sprintf("%u of the deepest lockfiles and manifests were not read, so their "
                         "registries are not allowed: at most %d files and %d MiB are read",
                         unread, BASE_REGISTRY_FILES_MAX, BASE_FILES_BYTES_MAX >> 20));
    return json_pack("{s:o, s:o, s:o}", "egress", egress_to_json(egress), "others",
                     registries_describe_hosts(registries), "warnings", warnings);
}

/* Clears *cacheable if a partial clone lacks one of the files, since a later run may have it. */
static json_t *derive_registries(const BasePolicy *base, Registries *registries, GArray *selected,
                                 bool *cacheable, GError **error)
{
    g_array_sort(selected, shallower_first);
    BaseFile *files = &g_array_index(selected, BaseFile, 0);
    guint count = MIN(selected->len, BASE_REGISTRY_FILES_MAX), unread = selected->len - count;
    g_autoptr(GString) bytes = read_blobs(base, files, count, REGISTRIES_FILE_BYTES_MAX, error);
    if (!bytes)
        return NULL;
    g_autofree ReaderFile *readable = g_new(ReaderFile, count);
    size_t readable_count = 0;
    for (const BaseFile *file = files; file < files + count; file++) {
        if (file->state == BASE_FILE_READ || file->state == BASE_FILE_TOO_LARGE)
            readable[readable_count++] = (ReaderFile){file->path, file->contents};
        unread += file->state == BASE_FILE_NO_ROOM;
        *cacheable &= file->state != BASE_FILE_UNFETCHED;
    }
    return reader_read(registries, readable, readable_count, error)
               ? describe_registries(registries, unread, error)
               : NULL;
}

json_t *base_policy_registries(const BasePolicy *base, RegistriesMode mode, GError **error)
{
    g_autoptr(Registries) registries = registries_new(mode);
    g_autoptr(GArray) files = select_files(base->manifest, registries);
    if (files->len == 0)
        return describe_registries(registries, 0, error);
    g_autofree char *key = registries_key(base, files, mode);
    g_autoptr(GString) cached = cache_read(base, "registries", key);
    if (cached)
        return json_parse(span_of_string(cached), error);

    bool cacheable = true;
    json_t *derived = derive_registries(base, registries, files, &cacheable, error);
    if (derived && cacheable) {
        g_autofree char *text = json_print(derived, false);
        cache_write(base, "registries", key, span_of(text));
    }
    return derived;
}
