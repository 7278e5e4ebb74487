#include "gate/confine.h"

#include "base/fd.h"
#include "base/file.h"
#include "gate/bounds.h"
#include "sandbox/confine/filter.h"
#include "sandbox/confine/landlock.h"
#include "sandbox/confine/rlimit.h"

#include <fcntl.h>
#include <sys/prctl.h>

enum {
    ALTERNATES_DEPTH_MAX = 6, /* as in git */
    ALTERNATES_BYTES_MAX = 1 << 20,
};

extern const struct sock_fprog gate_filter;

static void clear_rule(gpointer rule)
{
    g_free((char *)((LandlockRule *)rule)->path);
}

static void allow(GArray *rules, LandlockAccess access, const char *path, const char *below)
{
    LandlockRule rule = {g_build_filename(path, below, NULL), access};
    g_array_append_val(rules, rule);
}

/* With the directories that it borrows from in turn; see gitrepository-layout(5). */
static void allow_objects(GArray *rules, const char *dir, int depth)
{
    allow(rules, LANDLOCK_READ, dir, NULL);
    allow(rules, LANDLOCK_READ, dir, "pack"); /* which some tools make a link */
    g_autofree char *list_path = g_build_filename(dir, "info", "alternates", NULL);
    g_autoptr(GString) list = file_read(AT_FDCWD, list_path, ALTERNATES_BYTES_MAX, NULL);
    if (!list || depth == ALTERNATES_DEPTH_MAX)
        return;
    for (Span rest = span_of_string(list), line; span_take(&rest, '\n', &line);) {
        if (line.len == 0 || line.data[0] == '#')
            continue;
        bool quoted = line.len > 2 && line.data[0] == '"';
        g_autofree char *text = span_dup(quoted ? (Span){line.data + 1, line.len - 2} : line);
        g_autofree char *name = quoted ? g_strcompress(text) : g_strdup(text);
        g_autofree char *next = g_build_filename(*name == '/' ? "/" : dir, name, NULL);
        allow_objects(rules, next, depth + 1);
    }
}

static bool allow_git(GArray *rules, GError **error)
{
    static const char *const system[] = {"/usr", "/bin", "/lib", "/lib64", "/nix/store"};
    for (size_t i = 0; i < G_N_ELEMENTS(system); i++)
        allow(rules, LANDLOCK_RUN, system[i], NULL);
    allow(rules, LANDLOCK_READ, "/etc/ld.so.cache", NULL);
    allow(rules, LANDLOCK_READ, "/dev/urandom", NULL);
    allow(rules, LANDLOCK_WRITE, "/dev/null", NULL);

    /* The system's git comes first: one in a home may be a wrapper, or need libraries there. */
    g_autofree char *path = g_strconcat("/usr/local/bin:/usr/bin:", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, TRUE);
    g_autofree char *git = g_find_program_in_path("git");
    if (!git)
        return fail(error, "git is not installed");
    allow(rules, LANDLOCK_RUN, git, NULL);
    return true;
}

bool gate_confine(char *const *objects_dirs, const char *shallow_file, const char *scratch_dir,
                  int64_t cpu_ms, GError **error)
{
    g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(LandlockRule));
    g_array_set_clear_func(rules, clear_rule);
    allow(rules, LANDLOCK_WRITE, scratch_dir, NULL);
    if (shallow_file)
        allow(rules, LANDLOCK_READ, shallow_file, NULL);
    for (char *const *dir = objects_dirs; *dir; dir++)
        allow_objects(rules, *dir, 0);
    if (chdir(scratch_dir) < 0)
        return fail_errno(error, "cannot enter %s", scratch_dir);

#ifdef POSTERN_SANITIZED
    /* The sanitizers reserve terabytes, and the leak check traces its own process. */
    allow(rules, LANDLOCK_READ, "/proc", NULL);
#else
    /* Not RLIMIT_AS, which would count the trusted packs that git maps. */
    if (!rlimit_cap(RLIMIT_DATA, GATE_MEMORY_BYTES, error))
        return false;
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return fail_errno(error, "cannot turn off core dumps");
#endif
    return allow_git(rules, error) && rlimit_cap(RLIMIT_CORE, 0, error) &&
           rlimit_cap(RLIMIT_CPU, (rlim_t)cpu_ms / 1000 + 1, error) &&
           rlimit_cap(RLIMIT_FSIZE, (rlim_t)GATE_PACK_INFLATED_MAX * 2, error) &&
           landlock_confine((const LandlockRule *)rules->data, rules->len, error) &&
           filter_load(&gate_filter, error);
}

bool scan_confine(GError **error)
{
    /* It keeps a directory open for each level that it is in. */
    fd_raise_limit();
    return (rlimit_cap(RLIMIT_CORE, 0, error) &&
            landlock_confine(&(LandlockRule){"/", LANDLOCK_READ}, 1, error) &&
            filter_load(&gate_filter, error)) ||
           fail_prefix(error, "cannot confine the scanner: ");
}

bool text_confine(int cpu_seconds, GError **error)
{
    LandlockRule proc = {"/proc", LANDLOCK_READ};
#ifdef POSTERN_SANITIZED
    size_t rule_count = 1;
#else
    size_t rule_count = 0;
    if (!rlimit_cap(RLIMIT_DATA, GATE_MEMORY_BYTES, error) ||
        (prctl(PR_SET_DUMPABLE, 0) < 0 && !fail_errno(error, "cannot turn off core dumps")))
        return false;
#endif
    return (rlimit_cap(RLIMIT_CORE, 0, error) &&
            rlimit_cap(RLIMIT_CPU, (rlim_t)cpu_seconds, error) &&
            landlock_confine(&proc, rule_count, error) && filter_load(&gate_filter, error)) ||
           fail_prefix(error, "cannot confine the check of the text: ");
}
