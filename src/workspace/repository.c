#include "workspace/repository.h"

#include "base/tree.h"
#include "policy/forge/origin.h"
#include "workspace/git/bare.h"

#include <unistd.h>

Git repository_git(const char *dir)
{
    /* A partial clone would otherwise fetch what it lacks, into the user's .git. */
    static const char *const env[] = {"GIT_NO_REPLACE_OBJECTS=1", "GIT_ALLOW_PROTOCOL=none", NULL};
    return (Git){.cwd = dir, .env = env, .as_user = true};
}

static bool has_entry(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return access(path, F_OK) == 0;
}

/* This follows git's search upwards. Its safe.bareRepository would do, but needs git 2.38. */
bool repository_check_discovery(const char *dir, GError **error)
{
    g_autofree char *at = g_strdup(dir);
    while (!has_entry(at, ".git") && !g_str_equal(at, "/")) {
        if (has_entry(at, "HEAD") &&
            (has_entry(at, "commondir") || (has_entry(at, "objects") && has_entry(at, "refs"))))
            return fail(error,
                        "git would take %s for a bare repository, and obey the settings in it; "
                        "run from a work tree, outside that directory",
                        at);
        g_autofree char *below = at;
        at = g_path_get_dirname(below);
    }
    return true;
}

static bool locate(Repository *repository, const Git *git, GError **error)
{
    g_autofree char *output =
        git_line(git,
                 GIT_ARGS("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir",
                          "--git-common-dir", "--git-path", "objects", "--show-object-format"),
                 error);
    if (!output)
        return fail_prefix(
            error,
            "%s is not in the work tree of a git repository; to run without one, add --no-repo\n",
            git->cwd);
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    if (g_strv_length(lines) != 5)
        return fail(error,
                    "the path of the repository has a line break in it; rename that directory");
    repository->root = g_strdup(lines[0]);
    repository->git_dir = g_strdup(lines[1]);
    repository->common_dir = g_strdup(lines[2]);
    repository->objects_dir = g_strdup(lines[3]);
    repository->sha256 = g_str_equal(lines[4], "sha256");
    return true;
}

/* The longest url.BASE.insteadOf that the remote begins with is replaced by its BASE. */
static char *expand_remote(const char *remote, Span config)
{
    static const char prefix[] = "url.", suffix[] = ".insteadof";
    Span base = span_of(""), alias, name;
    size_t longest = 0;
    while (span_take(&config, '\0', &alias)) {
        if (!span_take(&alias, '\n', &name) || !span_starts_with(name, prefix) ||
            name.len < strlen(prefix) + strlen(suffix) ||
            !span_is(span_skip(name, name.len - strlen(suffix)), suffix))
            continue;
        if (alias.len > longest && strncmp(remote, alias.data, alias.len) == 0) {
            longest = alias.len;
            base = (Span){name.data + strlen(prefix), name.len - strlen(prefix) - strlen(suffix)};
        }
    }
    return g_strdup_printf("%.*s%s", (int)base.len, base.data, remote + longest);
}

static bool read_config(Repository *repository, const Git *git, GError **error)
{
    g_autoptr(GString) output =
        git_run(git, GIT_ARGS("config", "--list", "-z"), span_of(""), NULL, error);
    if (!output)
        return false;
    Span rest = span_of_string(output), value, name;
    g_autofree char *remote = NULL;
    while (span_take(&rest, '\0', &value)) {
        bool has_value = memchr(value.data, '\n', value.len) != NULL;
        if (!span_take(&value, '\n', &name))
            continue;
        char *key = span_dup(name);
        if (g_str_equal(key, "extensions.partialclone") || g_str_has_suffix(key, ".promisor"))
            repository->partial = true;
        if (g_str_has_prefix(key, "core.") || g_str_has_prefix(key, "filter.") ||
            g_str_has_prefix(key, "lfs.extension.") || g_str_has_prefix(key, "attr."))
            g_string_append_printf(repository->conversion, "%s %zu %s\n", key, value.len,
                                   has_value ? value.data : "true");
        /* Git fetches from the first. */
        if (!remote && g_str_equal(key, "remote.origin.url"))
            remote = span_dup(value);
        g_hash_table_replace(repository->config, key,
                             has_value ? span_dup(value) : g_strdup("true"));
    }
    g_autofree char *expanded = remote ? expand_remote(remote, span_of_string(output)) : NULL;
    repository->origin = expanded ? origin_https_url(expanded) : NULL;
    return true;
}

Repository *repository_open(const char *dir, GError **error)
{
    g_autoptr(Repository) repository = g_new0(Repository, 1);
    repository->config = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    repository->conversion = g_string_new("");
    Git git = repository_git(dir);
    if (!locate(repository, &git, error) || !read_config(repository, &git, error) ||
        !bare_read(repository->common_dir, "shallow", &repository->shallow, error))
        return NULL;
    if (repository_flag(repository, "core.sparsecheckout") &&
        !bare_read(repository->git_dir, "info/sparse-checkout", &repository->sparse, error))
        return NULL;
    return g_steal_pointer(&repository);
}

void repository_free(Repository *repository)
{
    g_free(repository->root);
    g_free(repository->git_dir);
    g_free(repository->common_dir);
    g_free(repository->objects_dir);
    g_free(repository->origin);
    g_free(repository->shallow);
    g_free(repository->sparse);
    g_hash_table_unref(repository->config);
    g_string_free(repository->conversion, TRUE);
    g_free(repository);
}

const char *repository_relative(const Repository *repository, const char *path)
{
    size_t len = strlen(repository->root);
    return path_is_within(path, repository->root) && path[len] == '/' ? path + len + 1 : NULL;
}

const char *repository_setting(const Repository *repository, const char *name)
{
    return g_hash_table_lookup(repository->config, name);
}

bool repository_flag(const Repository *repository, const char *name)
{
    Span value = span_of(repository_setting(repository, name) ?: "");
    return span_is_caseless(value, "true") || span_is_caseless(value, "yes") ||
           span_is_caseless(value, "on") || g_ascii_strtoll(value.data, NULL, 10) != 0;
}

char *repository_symbolic_ref(const Repository *repository, const char *name)
{
    if (repository_setting(repository, "extensions.refstorage") ||
        repository_flag(repository, "core.prefersymlinkrefs")) {
        Git git = repository_git(repository->root);
        return git_line(&git, GIT_ARGS("symbolic-ref", "-q", name), NULL);
    }
    /* A symbolic ref is never packed, and reading its file spares a process. */
    const char *dir = g_str_equal(name, "HEAD") ? repository->git_dir : repository->common_dir;
    g_autofree char *text = NULL;
    bare_read(dir, name, &text, NULL);
    return text && g_str_has_prefix(text, "ref:") ? g_strdup(g_strstrip(text + 4)) : NULL;
}

/* Not made canonical, since a ".." after a symlink leads to the parent of its target. */
char *repository_expand_path(const char *dir, const char *value)
{
    if (g_str_has_prefix(value, "~/"))
        return g_build_filename(g_get_home_dir(), value + 2, NULL);
    return g_path_is_absolute(value) ? g_strdup(value) : g_build_filename(dir, value, NULL);
}

static const char *without_bom(const char *text)
{
    return span_without_bom(span_of(text ?: "")).data;
}

static char *read_rules(const Repository *repository, const char *setting, const char *global_name,
                        const char *private_name, GError **error)
{
    const char *named = repository_setting(repository, setting);
    g_autofree char *path =
        named ? repository_expand_path(repository->root, named)
              : g_build_filename(g_get_user_config_dir(), "git", global_name, NULL);
    g_autofree char *global = NULL, *private = NULL;
    if (((!named || *named) && !bare_read(repository->root, path, &global, error)) ||
        !bare_read(repository->common_dir, private_name, &private, error))
        return NULL;
    return g_strconcat(without_bom(global), "\n", without_bom(private), "\n", NULL);
}

char *repository_excludes(const Repository *repository, GError **error)
{
    return read_rules(repository, "core.excludesfile", "ignore", "info/exclude", error);
}

char *repository_attributes(const Repository *repository, GError **error)
{
    return read_rules(repository, "core.attributesfile", "attributes", "info/attributes", error);
}

static char *identity_part(const char *variable, const char *setting, const char *fallback)
{
    g_autofree char *text = g_strdup(g_getenv(variable) ?: setting ?: "");
    g_strstrip(g_strdelimit(text, "<>\n\r", ' '));
    return g_strdup(*text ? text : fallback);
}

char *repository_user_name(const Repository *repository)
{
    return identity_part("GIT_AUTHOR_NAME", repository_setting(repository, "user.name"), "Postern");
}

char *repository_user_email(const Repository *repository)
{
    return identity_part("GIT_AUTHOR_EMAIL", repository_setting(repository, "user.email"),
                         "postern@localhost");
}
