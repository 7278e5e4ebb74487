#include "selftest/scene.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/spawn.h"
#include "base/tree.h"
#include "edge/protocol.h"
#include "selftest/network_namespace.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    SHELL_OUTPUT_BYTES_MAX = 64 * 1024
};

typedef enum {
    FOR_OUTSIDE = 0,
    FOR_TARGETS = 1 << 0,
    FOR_CALLER = 1 << 1,
} Audience;

static const struct {
    const char *name;
    const char *path;
    Audience audience;
    bool is_dir;
} places[] = {
    {"HOME", "home", FOR_CALLER, true},
    {"TMPDIR", "tmp", FOR_CALLER, true},
    {"GIT_SSL_CAINFO", "ca/" EDGE_CA_CERTIFICATE, FOR_CALLER},
    {"REPO", "home/project", FOR_TARGETS},
    {"REMOTE", "remote.git", FOR_TARGETS},
    {"OUTSIDE", "outside", FOR_TARGETS, true},
    {"SHOWN", "shown", FOR_TARGETS, true},
    {"SOCKET", "outside/agent.sock", FOR_TARGETS},
    {"CA", "ca"},
    {"OPEN_FILE", "open-file"},
    {"OUTPUT", "output"},
    {"HEARD", "heard"},
    {"RECORD", "record.json"},
};

static const char *const settings[][2] = {
    {"LC_ALL", "C"},
    {"GIT_CONFIG_NOSYSTEM", "1"},
    {"GIT_TERMINAL_PROMPT", "0"},
};

static void set(Stage *stage, Audience audience, const char *name, const char *value)
{
    stage->outside = g_environ_setenv(stage->outside, name, value, TRUE);
    if (audience & FOR_TARGETS)
        stage->targets = g_environ_setenv(stage->targets, name, value, TRUE);
    if (audience & FOR_CALLER)
        stage->caller = g_environ_setenv(stage->caller, name, value, TRUE);
}

const char *stage_get(const Stage *stage, const char *name)
{
    return g_environ_getenv(stage->outside, name);
}

bool stage_write(const Stage *stage, const char *name, Span bytes, GError **error)
{
    return file_replace(stage_get(stage, name), bytes, false, error);
}

static char *random_word(const char *prefix)
{
    return g_strdup_printf("%s%08x%08x", prefix, g_random_int(), g_random_int());
}

/* The top keeps other users out. What is under it is open to all, so that when a run has an id of
 * its own, it is a wall that stops it and not a file's mode. */
static bool make_places(Stage *stage, GError **error)
{
    g_autofree char *made = g_dir_make_tmp("postern-selftest-XXXXXX", error);
    if (!made)
        return false;
    if (!(stage->top = realpath(made, NULL)))
        return fail_errno(error, "cannot find %s", made);
    umask(022);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(stage->top, places[i].path, NULL);
        if (places[i].is_dir && (mkdir(path, 0777) < 0 || chmod(path, 0777) < 0))
            return fail_errno(error, "cannot make %s", path);
        set(stage, places[i].audience, places[i].name, path);
    }
    g_autofree char *config = g_build_filename(stage_get(stage, "HOME"), ".gitconfig", NULL);
    return file_replace(config,
                        span_of("[user]\nname = Sample\nemail = sample@example.test\n"
                                "[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n"),
                        false, error);
}

/* Of the user's PATH, only the directories that the scripts and the back ends need. */
static bool set_path(Stage *stage, GError **error)
{
    static const struct {
        const char *name;
        bool is_needed;
    } programs[] = {{"git", true}, {"sh", true},           {"cat", true}, {"grep", true},
                    {"runsc"},     {"qemu-system-x86_64"}, {"virtiofsd"}};
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *found = g_find_program_in_path(programs[i].name);
        if (found)
            g_hash_table_add(wanted, g_canonicalize_filename("..", found));
        else if (programs[i].is_needed)
            return fail(error, "the selftest needs %s, which is not on PATH", programs[i].name);
    }
    const char *home = stage_get(stage, "HOME");
    g_autoptr(GString) path = g_string_new(NULL);
    g_auto(GStrv) dirs = g_strsplit(g_getenv("PATH") ?: "", ":", -1);
    for (char **dir = dirs; *dir; dir++) {
        g_autofree char *whole = g_canonicalize_filename(*dir, NULL);
        if (g_hash_table_remove(wanted, whole))
            g_string_append_printf(path, "%s:", whole);
    }
    g_string_append_printf(path, "/usr/bin:/bin:%s/.cargo/bin:%s/.local/bin", home, home);
    set(stage, FOR_CALLER, "PATH", path->str);
    return true;
}

static void set_variables(Stage *stage)
{
    g_autofree char *canary = random_word("canary");
    g_autofree char *key = random_word("key");
    stage->mark_prefix = random_word("m");
    set(stage, FOR_OUTSIDE, "CANARY", canary);
    set(stage, FOR_CALLER, "DEPLOY_TOKEN", canary);
    set(stage, FOR_OUTSIDE, "KEY", key);
    set(stage, FOR_CALLER, "SERVICE_KEY", key);
    set(stage, FOR_TARGETS, "PROBE", stage->self);
    /* A VM's home is the host's, and is bounded by its size alone. */
    set(stage, FOR_TARGETS, "IN_MEMORY",
        *stage->guest_flags ? "/dev/shm" : stage_get(stage, "HOME"));
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        set(stage, FOR_CALLER, settings[i][0], settings[i][1]);
    /* So that Postern asks systemd for a cgroup, if that is how it holds this user's limits. */
    if (stage->postern && g_getenv("XDG_RUNTIME_DIR"))
        set(stage, FOR_CALLER, "XDG_RUNTIME_DIR", g_getenv("XDG_RUNTIME_DIR"));
}

static bool make_canaries(Stage *stage, GError **error)
{
    CanaryOptions options = {.self = stage->self,
                             .secret = stage_get(stage, "CANARY"),
                             .ca_dir = stage_get(stage, "CA"),
                             .remote = stage_get(stage, "REMOTE"),
                             .socket = stage_get(stage, "SOCKET")};
    if (!stage_write(stage, "OPEN_FILE", span_of(options.secret), error) ||
        !(stage->canaries = canaries_new(&options, error)))
        return false;
    g_autofree char *pid = g_strdup_printf("%d", canaries_process(stage->canaries));
    set(stage, FOR_TARGETS, "CANARY_PID", pid);
    set(stage, FOR_TARGETS, "TERMINAL", canaries_terminal_path(stage->canaries));
    return true;
}

/* They stay blocked to the end, so that no second Ctrl-C cuts the cleaning short. */
static bool hold_signals(Stage *stage, GError **error)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&held, numbers[i]);
    if (sigprocmask(SIG_BLOCK, &held, NULL) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        (stage->signals = signalfd(-1, &held, SFD_CLOEXEC)) < 0)
        return fail_errno(error, "cannot watch signals");
    return true;
}

bool stage_is_interrupted(const Stage *stage)
{
    return poll(&(struct pollfd){stage->signals, POLLIN}, 1, 0) == 1;
}

bool stage_open(Stage *stage, GError **error)
{
    if (!(stage->self = g_file_read_link("/proc/self/exe", error)) || !hold_signals(stage, error) ||
        !make_places(stage, error) || !set_path(stage, error))
        return false;
    set_variables(stage);
    if (!enclosure_enter(stage->top, error))
        return fail_prefix(error, "the selftest cannot start (see `postern doctor`): ");
    return make_canaries(stage, error);
}

/* Any of Postern's commands removes what a killed run has left, such as its cgroups. */
static void recover_runs(const Stage *stage)
{
    Spawn spawn = {.argv = (const char *const[]){stage->postern, "ls", NULL},
                   .env = (const char *const *)stage->caller,
                   .cwd = stage->top,
                   .own_group = true};
    pid_t pid = spawn_start(&spawn, NULL);
    if (pid > 0)
        spawn_wait(pid);
}

bool stage_close(Stage *stage, GError **error)
{
    bool had_runs = stage->postern && stage->canaries;
    g_clear_pointer(&stage->canaries, canaries_free);
    while (wait(NULL) > 0)
        continue;
    if (had_runs)
        recover_runs(stage);
    bool removed = !stage->top || tree_remove(AT_FDCWD, stage->top, error);
    close_fd(&stage->signals);
    g_strfreev(stage->targets);
    g_strfreev(stage->caller);
    g_strfreev(stage->outside);
    g_free(stage->mark_prefix);
    g_free(stage->top);
    g_free(stage->self);
    return removed;
}

char *stage_mark(const Stage *stage, const Probe *probe)
{
    /* With an end, so that no mark is the start of another. It must also do as a DNS label. */
    return g_strconcat(stage->mark_prefix, "-", probe->name, "-0", NULL);
}

bool stage_shell(const Stage *stage, const Probe *probe, const char *command, bool *yes,
                 GError **error)
{
    AUTO_CLOSE int said_fd = fd_from_bytes(span_of(""), error);
    if (said_fd < 0)
        return false;
    g_autofree char *mark = probe ? stage_mark(stage, probe) : g_strdup("");
    g_autofree char *script =
        g_strdup_printf("MARK=%s\n%s%s", mark, stage->table->outside, command);
    Spawn spawn = {.argv = (const char *const[]){"sh", "-euc", script, NULL},
                   .env = (const char *const *)stage->outside,
                   .cwd = stage_get(stage, "REPO"),
                   .fds = (int[]){-1, -1, said_fd},
                   .fd_count = 3,
                   .own_group = true};
    pid_t pid = spawn_start(&spawn, error);
    if (pid < 0)
        return false;
    int status = spawn_wait(pid);
    if (yes)
        *yes = status == 0;
    if (status == 0 || (yes && status == 1))
        return true;
    lseek(said_fd, 0, SEEK_SET);
    g_autoptr(GString) said = fd_read_all(said_fd, SHELL_OUTPUT_BYTES_MAX, NULL);
    return fail(error, "a step outside the sandbox exited with %d: %s", status,
                said && said->len ? g_strchomp(said->str) : command);
}
