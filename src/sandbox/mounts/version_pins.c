#include "sandbox/mounts/version_pins.h"

#include "base/file.h"
#include "base/tree.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MISE_FILE_BYTES_MAX = 1 << 20
};

static bool is_tools_header(const char *line)
{
    return g_regex_match_simple("^\\[(tools|alias|tool_alias)[].]", line, 0, 0) &&
           !strstr(line, "env]");
}

/* Whether a line of the table that `header` opens helps to choose a version, and has no token. */
static bool chooses_version(const char *header, const char *line)
{
    if (g_str_has_prefix(header, "[settings]"))
        return line == header ||
               g_regex_match_simple("^(idiomatic|legacy)_version_file\\w* *=.*[^[, ]$", line, 0, 0);
    return is_tools_header(header) &&
           !g_regex_match_simple("(token|password|secret|env)\"? *=|://[^/ ]*@", line,
                                 G_REGEX_CASELESS, 0);
}

/* Sets *dropped if a setting was left out. */
static GBytes *keep_versions(const char *toml, bool *dropped)
{
    GString *kept = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(toml, "\n", -1);
    const char *header = "";
    for (char **each = lines; *each; each++) {
        const char *line = g_strstrip(*each);
        if (*line == '\0' || *line == '#')
            continue;
        if (*line == '[')
            header = line;
        if (chooses_version(header, line))
            g_string_append_printf(kept, "%s\n", line);
        else
            *dropped = true;
    }
    return g_string_free_to_bytes(kept);
}

static void copy_mise_file(MountPlan *plan, const char *source, const char *target, GPtrArray *left)
{
    if (!mount_plan_is_blank(plan, target) || !g_file_test(source, G_FILE_TEST_IS_REGULAR))
        return;
    g_autoptr(GString) text = file_read(AT_FDCWD, source, MISE_FILE_BYTES_MAX, NULL);
    bool dropped = !text;
    g_autoptr(GBytes) kept = keep_versions(text ? text->str : "", &dropped);
    mount_plan_add_bytes(plan, target, kept);
    if (dropped)
        g_ptr_array_add(left, g_strdup_printf("all but the tools in %s (see --mount)", source));
}

static void expose_pin(MountPlan *plan, const char *path, GPtrArray *left)
{
    if (access(path, F_OK) < 0 || mount_plan_has(plan, path))
        return;
    if (strstr(strrchr(path, '/'), "mise") && mount_plan_is_blank(plan, path))
        copy_mise_file(plan, path, path, left);
    else if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !mount_plan_expose(plan, path))
        g_ptr_array_add(left, g_strdup_printf("the versions in %s (see --include)", path));
}

void version_pins_expose(MountPlan *plan, const char *cwd, const char *name, GPtrArray *left)
{
    g_autofree char *dir = g_strdup(cwd);
    for (char *end = dir + strlen(dir); end; end = strrchr(dir, '/')) {
        *end = '\0';
        g_autofree char *path = g_strconcat(dir, "/", name, NULL);
        /* Anyone can write to /tmp, and a link could lead to any of the user's files. */
        bool is_own_link = g_strcmp0(dir, g_getenv("HOME")) == 0;
        if (is_own_link || !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            expose_pin(plan, path, left);
    }
}

/* mise records its trust in a directory as a link to it. Links to other projects stay out. */
static void copy_trust(MountPlan *plan, const char *from, const char *to, const char *cwd)
{
    g_autoptr(GDir) dir = g_dir_open(from, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *link = g_build_filename(from, name, NULL);
        g_autofree char *copy = g_build_filename(to, name, NULL);
        g_autofree char *trusted = g_file_read_link(link, NULL);
        if (trusted && (path_is_within(cwd, trusted) || mount_plan_has(plan, trusted)) &&
            mount_plan_is_blank(plan, copy))
            mount_plan_add(plan, MOUNT_SYMLINK, copy, trusted);
    }
}

static char *mise_path(const char *variable, const char *base, const char *name)
{
    const char *dir = g_getenv(variable);
    return dir ? g_build_filename(dir, name, NULL) : g_build_filename(base, "mise", name, NULL);
}

void version_pins_expose_mise(MountPlan *plan, char ***env, const char *cwd, GPtrArray *left)
{
    const char *home = g_environ_getenv(*env, "HOME");
    g_autofree char *usual = mise_path("MISE_CONFIG_DIR", g_get_user_config_dir(), "config.toml");
    g_autofree char *copy = g_build_filename(home, ".config/mise/config.toml", NULL);
    copy_mise_file(plan, g_getenv("MISE_GLOBAL_CONFIG_FILE") ?: usual, copy, left);

    g_autofree char *more = mise_path("MISE_CONFIG_DIR", g_get_user_config_dir(), "conf.d");
    if (access(more, F_OK) == 0 && !mount_plan_has(plan, more))
        g_ptr_array_add(left, g_strdup_printf("the versions in %s (see --mount)", more));

    g_autofree char *state = g_strdup(g_getenv("XDG_STATE_HOME"))
                                 ?: g_build_filename(g_get_home_dir(), ".local/state", NULL);
    g_autofree char *trust = mise_path("MISE_STATE_DIR", state, "trusted-configs");
    g_autofree char *inside = g_build_filename(home, ".local/state/mise/trusted-configs", NULL);
    copy_trust(plan, trust, inside, cwd);
}
