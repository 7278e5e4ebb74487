/* A layout applies to an entry of PATH that matches its "entry" glob and has its "if" path. Its
 * paths start from the entry, from "~" or from a variable. Its other members are:
 *
 *   show      paths to show
 *   members   directories whose members are shown one by one
 *   programs  links into another installation, which is then treated like an entry of PATH
 *   env       globs for the names of variables to pass in
 *   pins      the names of the files that choose a version; see version_pins.h
 *   mise      true for mise, which has its own settings too
 *   left      a phrase that tells the user why these programs cannot work
 *
 * A "bin" directory that no layout fits is taken to be part of an unpacked SDK. */
#include "sandbox/mounts/toolchains.h"

#include "base/fd.h"
#include "base/json.h"
#include "base/tree.h"
#include "sandbox/mounts/credential_files.h"
#include "sandbox/mounts/system_root.h"
#include "sandbox/mounts/version_pins.h"
#include "sandbox/mounts/virtual_environments.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

extern const char data_toolchains[];

enum {
    PATH_ENTRIES_MAX = 256,
    DIRECTORIES_MAX = 1024, /* the entries, and the directories that their links lead to */
    PROGRAMS_MAX = 10000,   /* in one entry */
    FIRST_LINE_MAX = 256,
    NAMED_MAX = 3 /* missing directories that the report lists */
};

/* What a directory of programs has turned out to be. */
typedef enum {
    ENTRY_MISSING = 1, /* not shown */
    ENTRY_SYSTEM,      /* part of what every sandbox has */
    ENTRY_MIXED,       /* shown; its programs may have come from anywhere */
    ENTRY_INSTALLED,   /* shown; a layout has recognised the installation by its files */
} EntryKind;

/* `env`, `cwd` and `report` are NULL in a search for one program. */
typedef struct {
    MountPlan *plan;
    GHashTable *seen; /* from a directory's path to its EntryKind */
    char ***env;
    const char *cwd;
    const ToolchainReport *report;
} Search;

/* Recursive, through links: each directory is entered once, up to DIRECTORIES_MAX. */
static EntryKind expose_entry(Search *search, const char *entry);

static const json_t *layouts(void)
{
    static json_t *parsed;
    if (g_once_init_enter(&parsed))
        g_once_init_leave(&parsed, json_parse(span_of(data_toolchains), NULL));
    return parsed;
}

/* Takes `phrase`. */
static void report_left(const Search *search, char *phrase)
{
    if (search->report)
        g_ptr_array_add(search->report->left, phrase);
    else
        g_free(phrase);
}

static char *locate(const char *entry, const char *path)
{
    if (path[0] != '~' && path[0] != '$')
        return g_build_filename(entry, path, NULL);
    const char *rest = strchr(path, '/');
    g_autofree char *name = g_strndup(path + 1, (size_t)(rest - path) - 1);
    const char *start = g_getenv(path[0] == '~' ? "HOME" : name);
    return start && *start ? g_strconcat(start, rest, NULL) : NULL;
}

static bool applies(const json_t *layout, const char *entry)
{
    const char *glob = json_get_string(layout, "entry");
    if (glob && fnmatch(glob, entry, 0) != 0)
        return false;
    const char *mark = json_get_string(layout, "if");
    g_autofree char *path = mark ? locate(entry, mark) : NULL;
    return !mark || (path && access(path, F_OK) == 0);
}

/* The program's file, and the installation that it is part of. */
static bool expose_program(Search *search, const char *path)
{
    g_autofree char *real = mount_plan_follow(search->plan, path);
    if (!real)
        return false;
    char *modules = strstr(real, "/node_modules/");
    if (modules) {
        modules[strlen("/node_modules")] = '\0';
    } else {
        g_autofree char *dir = g_path_get_dirname(real);
        expose_entry(search, dir);
    }
    return mount_plan_expose(search->plan, real);
}

/* The directory itself stays writable, so that a tool can install another version there. Hidden
 * members are its lock and temporary files. A link that leads out of it shows nothing. */
static void expose_members(MountPlan *plan, const char *path)
{
    g_autofree char *real = mount_plan_follow(plan, path);
    g_autoptr(GDir) dir = real ? g_dir_open(real, 0, NULL) : NULL;
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *member = g_build_filename(real, name, NULL);
        g_autofree char *target = realpath(member, NULL);
        if (name[0] != '.' && target && path_is_within(target, real))
            mount_plan_expose(plan, member);
    }
}

static void pass_variables(char ***env, const char *glob)
{
    for (char **entry = environ; *entry; entry++) {
        if (**entry != *glob)
            continue;
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        if (fnmatch(glob, name, 0) == 0 && g_getenv(name))
            *env = g_environ_setenv(*env, name, g_getenv(name), TRUE);
    }
}

static void apply_settings(const Search *search, const json_t *layout, const char *entry)
{
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(layout, "env"), i, item)
        pass_variables(search->env, json_string_value(item));
    json_array_foreach (json_object_get(layout, "pins"), i, item)
        version_pins_expose(search->plan, search->cwd, json_string_value(item),
                            search->report->left);
    if (json_is_true(json_object_get(layout, "mise"))) {
        g_autofree char *data_dir = g_path_get_dirname(entry);
        *search->env = g_environ_setenv(*search->env, "MISE_DATA_DIR", data_dir, TRUE);
        version_pins_expose_mise(search->plan, search->env, search->cwd, search->report->left);
    }
    if (json_get_string(layout, "left"))
        report_left(search, g_strdup(json_get_string(layout, "left")));
}

static void apply(Search *search, const json_t *layout, const char *entry)
{
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(layout, "show"), i, item) {
        g_autofree char *path = locate(entry, json_string_value(item));
        if (path)
            mount_plan_expose(search->plan, path);
    }
    json_array_foreach (json_object_get(layout, "members"), i, item) {
        g_autofree char *path = locate(entry, json_string_value(item));
        if (path)
            expose_members(search->plan, path);
    }
    json_array_foreach (json_object_get(layout, "programs"), i, item) {
        g_autofree char *path = locate(entry, json_string_value(item));
        if (path)
            expose_program(search, path);
    }
    if (search->env)
        apply_settings(search, layout, entry);
}

/* The home and ~/.local have these directories too, but keep the user's own data in them. */
static void expose_unpacked_sdk(MountPlan *plan, const char *bin)
{
    static const char *const parts[] = {"lib", "lib64", "libexec", "include", "share"};
    g_autofree char *top = g_path_get_dirname(bin);
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    if (!home || path_is_within(home, top) || path_is_within(g_get_user_data_dir(), top) ||
        g_str_has_suffix(top, "/.local") || g_str_equal(top, "/var"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *part = g_build_filename(top, parts[i], NULL);
        g_autofree char *real = access(part, F_OK) == 0 ? realpath(part, NULL) : NULL;
        if (real && path_is_within(real, top) && !g_str_equal(real, top))
            mount_plan_expose(plan, part);
    }
}

static bool holds_only_programs(const char *dir)
{
    static const char *const names[] = {"bin", "sbin", "shims", "condabin", ".bin", NULL};
    return g_strv_contains(names, strrchr(dir, '/') + 1);
}

static bool is_systems(const char *real)
{
    static const char *const tops[] = {"/usr", "/bin", "/sbin", "/nix/store", "/gnu/store"};
    for (size_t i = 0; i < G_N_ELEMENTS(tops); i++)
        if (path_is_within(real, tops[i]))
            return true;
    return false;
}

static EntryKind apply_layouts(Search *search, const char *entry)
{
    EntryKind kind = ENTRY_MISSING;
    size_t i = 0;
    json_t *layout = NULL;
    json_array_foreach (layouts(), i, layout) {
        if (!applies(layout, entry))
            continue;
        apply(search, layout, entry);
        kind = json_object_get(layout, "if") ? ENTRY_INSTALLED : MAX(kind, ENTRY_MIXED);
    }
    return kind;
}

static EntryKind expose_new_entry(Search *search, const char *entry)
{
    g_autofree char *real = mount_plan_follow(search->plan, entry);
    if (!real)
        return ENTRY_MISSING;
    if (is_systems(real) && mount_plan_cover(search->plan, real)) {
        /* A program of the system may need more too, as rustup does its toolchains. */
        if (!g_str_has_suffix(real, "/sbin") && !g_str_equal(entry, "/bin"))
            apply_layouts(search, entry);
        return ENTRY_SYSTEM;
    }
    bool is_shown = holds_only_programs(real) && mount_plan_expose(search->plan, real);
    EntryKind kind = apply_layouts(search, entry);
    if (kind != ENTRY_MISSING || !is_shown)
        return kind;
    g_autofree char *parent = g_path_get_dirname(real);
    if (g_str_has_suffix(real, "/node_modules/.bin"))
        mount_plan_expose(search->plan, parent);
    else if (g_str_has_suffix(real, "/bin"))
        expose_unpacked_sdk(search->plan, real);
    else if (g_str_has_suffix(real, "/shims") && !mount_plan_has(search->plan, parent))
        report_left(search, g_strdup_printf("what the shims in %s run (see --mount)", entry));
    return ENTRY_MIXED;
}

static EntryKind expose_entry(Search *search, const char *entry)
{
    EntryKind kind = GPOINTER_TO_UINT(g_hash_table_lookup(search->seen, entry));
    if (kind || g_hash_table_size(search->seen) >= DIRECTORIES_MAX)
        return kind ?: ENTRY_MISSING;
    g_hash_table_insert(search->seen, g_strdup(entry), GUINT_TO_POINTER(ENTRY_MISSING));
    kind = expose_new_entry(search, entry);
    g_hash_table_insert(search->seen, g_strdup(entry), GUINT_TO_POINTER(kind));
    return kind;
}

/* The interpreter that a script's first line names, or NULL. */
static char *read_interpreter(int dir, const char *name)
{
    char line[FIRST_LINE_MAX + 1] = "";
    AUTO_CLOSE int fd = openat(dir, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || read(fd, line, FIRST_LINE_MAX) < 2 || !g_str_has_prefix(line, "#!"))
        return NULL;
    const char *start = line + 2 + strspn(line + 2, " ");
    return *start == '/' && !is_systems(start) ? g_strndup(start, strcspn(start, " \t\n")) : NULL;
}

/* Shows the program at `path`, which the command `name` needs. If that were missing, a shell would
 * go on to another command of that name, so the user is told. */
static void expose_needed(Search *search, const char *name, const char *path)
{
    struct stat info;
    if (stat(path, &info) < 0 || !S_ISREG(info.st_mode) || !(info.st_mode & 0111) ||
        expose_program(search, path))
        return;
    g_autofree char *real = realpath(path, NULL);
    if (real && !mount_plan_has(search->plan, real))
        report_left(search, g_strdup_printf("the program %s (it needs %s)", name, real));
}

/* A quick test that passes for most links, of which one directory may have thousands. */
static bool leads_to_shown_file(const MountPlan *plan, const char *dir, const char *link)
{
    g_autofree char *text = g_file_read_link(link, NULL);
    if (!text || !strchr(text, '/'))
        return text != NULL;
    g_autofree char *target = g_canonicalize_filename(text, dir);
    const Mount *cover = mount_plan_cover(plan, target);
    struct stat info;
    return cover && cover->kind == MOUNT_READ_ONLY && lstat(target, &info) == 0 &&
           S_ISREG(info.st_mode);
}

/* Shows what the links in an entry lead to, and with `read_scripts` the scripts' interpreters. */
static void expose_dependencies(Search *search, const char *entry, bool read_scripts)
{
    g_autofree char *dir = realpath(entry, NULL);
    g_autoptr(DIR) listing = dir ? tree_open(AT_FDCWD, dir) : NULL;
    size_t count = 0;
    for (struct dirent *each; listing && (each = tree_next(listing));) {
        if (++count > PROGRAMS_MAX) {
            report_left(search, g_strdup_printf("what some programs in %s need (too many)", dir));
            return;
        }
        g_autofree char *path = g_strconcat(dir, "/", each->d_name, NULL);
        if (credential_file_matches(path)) {
            g_ptr_array_add(search->report->credentials, g_steal_pointer(&path));
            continue;
        }
        if (each->d_type != DT_REG && !leads_to_shown_file(search->plan, dir, path))
            expose_needed(search, each->d_name, path);
        g_autofree char *interpreter = read_scripts && each->d_type != DT_DIR
                                           ? read_interpreter(dirfd(listing), each->d_name)
                                           : NULL;
        if (interpreter)
            expose_needed(search, each->d_name, interpreter);
    }
}

static bool is_planned(const MountPlan *plan, const char *entry)
{
    for (guint i = 0; i < plan->len; i++)
        if (path_is_within(((const Mount *)plan->pdata[i])->target, entry))
            return true;
    const Mount *cover = mount_plan_cover(plan, entry);
    return cover && cover->kind != MOUNT_TMPFS;
}

/* Whether the entry is of any use inside. Adds it to `missing` if the run lacks its programs. */
static bool expose_path_entry(Search *search, const char *entry, GPtrArray *missing)
{
    EntryKind kind = expose_entry(search, entry);
    /* The system's other directories are too large to list at each start. */
    if (kind > ENTRY_SYSTEM || (kind == ENTRY_SYSTEM && g_str_equal(entry, "/usr/local/bin")))
        expose_dependencies(search, entry, kind == ENTRY_MIXED);
    if (kind != ENTRY_MISSING)
        return true;
    g_autofree char *real = realpath(entry, NULL);
    if (real && !mount_plan_has(search->plan, real) && !virtual_environment_has_programs_in(real))
        g_ptr_array_add(missing, g_strdup(entry));
    return is_planned(search->plan, entry) || (real && mount_plan_has(search->plan, real));
}

static void report_missing(const Search *search, const GPtrArray *missing)
{
    for (guint i = 0; i < MIN(missing->len, NAMED_MAX); i++) {
        const char *dir = missing->pdata[i];
        const char *flag = mount_plan_is_blank(search->plan, dir) ? "--mount" : "--include";
        report_left(search, g_strdup_printf("programs in %s (see %s)", dir, flag));
    }
    if (missing->len > NAMED_MAX)
        report_left(search, g_strdup_printf("%u more of the directories on your PATH",
                                            missing->len - NAMED_MAX));
}

static GHashTable *new_seen(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void toolchains_expose(MountPlan *plan, char ***env, const char *cwd, const ToolchainReport *report)
{
    g_autoptr(GHashTable) seen = new_seen();
    Search search = {plan, seen, env, cwd, report};
    g_autofree char *wanted = g_strconcat(g_getenv("PATH") ?: "", ":" SYSTEM_PATH, NULL);
    g_auto(GStrv) entries = g_strsplit(wanted, ":", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) missing = g_ptr_array_new_with_free_func(g_free);
    for (char **entry = entries; *entry && kept->len < PATH_ENTRIES_MAX; entry++) {
        bool absolute = **entry == '/';
        g_autofree char *dir = absolute ? g_canonicalize_filename(*entry, NULL) : g_strdup(*entry);
        if (*dir && !g_ptr_array_find_with_equal_func(kept, dir, g_str_equal, NULL) &&
            !g_ptr_array_find_with_equal_func(missing, dir, g_str_equal, NULL) &&
            (!absolute || expose_path_entry(&search, dir, missing)))
            g_ptr_array_add(kept, g_steal_pointer(&dir));
    }
    g_ptr_array_add(kept, NULL);
    g_autofree char *path = g_strjoinv(":", (char **)kept->pdata);
    *env = g_environ_setenv(*env, "PATH", path, TRUE);
    virtual_environment_expose_active(plan, env, report->left);
    report_missing(&search, missing);
}

void toolchains_expose_program(MountPlan *plan, const char *name)
{
    /* A relative path means a file of the workspace. */
    if (name[0] != '/' && strchr(name, '/'))
        return;
    g_autofree char *path = g_find_program_in_path(name);
    g_autoptr(GHashTable) seen = new_seen();
    if (path)
        expose_program(&(Search){plan, seen}, path);
}

/* The part of the real path `program` that names the program's package, or all of it. */
static char *find_package(const char *program)
{
    const char *modules = strstr(program, "/node_modules/");
    if (modules)
        return g_strndup(program, (size_t)(modules - program) + strlen("/node_modules"));
    g_autofree char *mark = g_canonicalize_filename("../../codex-package.json", program);
    return access(mark, F_OK) == 0 ? g_path_get_dirname(mark) : g_strdup(program);
}

void toolchains_mount_program_at(MountPlan *plan, const char *name, const char *place, char ***env)
{
    /* The host's symlinks on the way to it must not take the place of the root's own. */
    g_autoptr(MountPlan) trial = mount_plan_new();
    mount_plan_extend(trial, plan);
    g_autofree char *path = strchr(name, '/') ? NULL : g_find_program_in_path(name);
    g_autofree char *real = path ? mount_plan_follow(trial, path) : NULL;
    if (!real)
        return;
    g_autofree char *source = find_package(real);
    const char *last = strrchr(source, '/');
    g_autofree char *target = g_strconcat(place, "/lib", last, NULL);
    g_autofree char *program = g_strconcat(target, real + strlen(source), NULL);
    g_autofree char *link = g_build_filename(place, "bin", name, NULL);
    g_autofree char *search = g_strconcat(g_environ_getenv(*env, "PATH"), ":", place, "/bin", NULL);
    mount_plan_add(plan, MOUNT_READ_ONLY, target, source);
    mount_plan_add(plan, MOUNT_SYMLINK, link, program);
    *env = g_environ_setenv(*env, "PATH", search, TRUE);
}
