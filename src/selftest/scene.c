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
    {"STATE", "home/.local/state/postern", FOR_TARGETS},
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

static void set(Scene *scene, Audience audience, const char *name, const char *value)
{
    scene->outside = g_environ_setenv(scene->outside, name, value, TRUE);
    if (audience & FOR_TARGETS)
        scene->targets = g_environ_setenv(scene->targets, name, value, TRUE);
    if (audience & FOR_CALLER)
        scene->caller = g_environ_setenv(scene->caller, name, value, TRUE);
}

const char *scene_get(const Scene *scene, const char *name)
{
    return g_environ_getenv(scene->outside, name);
}

bool scene_write(const Scene *scene, const char *name, Span bytes, GError **error)
{
    return file_replace(scene_get(scene, name), bytes, false, error);
}

static char *random_word(const char *prefix)
{
    return g_strdup_printf("%s%08x%08x", prefix, g_random_int(), g_random_int());
}

/* The top directory keeps other users out. Everything under it is open to all, so that a run with a
 * uid of its own is stopped by the sandbox, and not merely by a file's mode. */
static bool make_places(Scene *scene, GError **error)
{
    g_autofree char *made = g_dir_make_tmp("postern-selftest-XXXXXX", error);
    if (!made)
        return false;
    if (!(scene->top = realpath(made, NULL)))
        return fail_errno(error, "cannot find %s", made);
    umask(022);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(scene->top, places[i].path, NULL);
        if (places[i].is_dir && (mkdir(path, 0777) < 0 || chmod(path, 0777) < 0))
            return fail_errno(error, "cannot make %s", path);
        set(scene, places[i].audience, places[i].name, path);
    }
    g_autofree char *config = g_build_filename(scene_get(scene, "HOME"), ".gitconfig", NULL);
    return file_replace(config,
                        span_of("[user]\nname = Sample\nemail = sample@example.test\n"
                                "[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n"),
                        false, error);
}

/* Of the user's PATH, only the directories that the scripts and the back ends need. */
static bool set_path(Scene *scene, GError **error)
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
    const char *home = scene_get(scene, "HOME");
    g_autoptr(GString) path = g_string_new(NULL);
    g_auto(GStrv) dirs = g_strsplit(g_getenv("PATH") ?: "", ":", -1);
    for (char **dir = dirs; *dir; dir++) {
        g_autofree char *whole = g_canonicalize_filename(*dir, NULL);
        if (g_hash_table_remove(wanted, whole))
            g_string_append_printf(path, "%s:", whole);
    }
    g_string_append_printf(path, "/usr/bin:/bin:%s/.cargo/bin:%s/.local/bin", home, home);
    set(scene, FOR_CALLER, "PATH", path->str);
    return true;
}

/* The real program, also when there is no sandbox or the program under test is another. */
static void set_postern_path(Scene *scene)
{
    g_autofree char *beside = g_canonicalize_filename("../postern", scene->self),
                    *installed = g_canonicalize_filename("../../../bin/postern", scene->self);
    set(scene, FOR_TARGETS, "POSTERN", access(beside, X_OK) == 0 ? beside : installed);
}

static void set_variables(Scene *scene)
{
    g_autofree char *canary = random_word("canary");
    g_autofree char *key = random_word("key");
    scene->mark_prefix = random_word("m");
    set(scene, FOR_OUTSIDE, "CANARY", canary);
    set(scene, FOR_CALLER, "DEPLOY_TOKEN", canary);
    set(scene, FOR_OUTSIDE, "KEY", key);
    set(scene, FOR_CALLER, "SERVICE_KEY", key);
    set(scene, FOR_TARGETS, "PROBE", scene->self);
    set_postern_path(scene);
    /* A VM's home is the host's, and is bounded by its size alone. */
    set(scene, FOR_TARGETS, "IN_MEMORY",
        *scene->guest_flags ? "/dev/shm" : scene_get(scene, "HOME"));
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        set(scene, FOR_CALLER, settings[i][0], settings[i][1]);
    /* So that Postern asks systemd for a cgroup, if that is how it holds this user's limits. */
    if (scene->postern && g_getenv("XDG_RUNTIME_DIR"))
        set(scene, FOR_CALLER, "XDG_RUNTIME_DIR", g_getenv("XDG_RUNTIME_DIR"));
}

static bool make_canaries(Scene *scene, GError **error)
{
    CanaryOptions options = {.self = scene->self,
                             .secret = scene_get(scene, "CANARY"),
                             .ca_dir = scene_get(scene, "CA"),
                             .remote = scene_get(scene, "REMOTE"),
                             .socket = scene_get(scene, "SOCKET")};
    if (!scene_write(scene, "OPEN_FILE", span_of(options.secret), error) ||
        !(scene->canaries = canaries_new(&options, error)))
        return false;
    g_autofree char *pid = g_strdup_printf("%d", canaries_process(scene->canaries));
    set(scene, FOR_TARGETS, "CANARY_PID", pid);
    set(scene, FOR_TARGETS, "TERMINAL", canaries_terminal_path(scene->canaries));
    return true;
}

/* They stay blocked to the end, so that no second Ctrl-C cuts the cleaning short. */
static bool hold_signals(Scene *scene, GError **error)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&held, numbers[i]);
    if (sigprocmask(SIG_BLOCK, &held, NULL) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        (scene->signals = signalfd(-1, &held, SFD_CLOEXEC)) < 0)
        return fail_errno(error, "cannot watch signals");
    return true;
}

bool scene_is_interrupted(const Scene *scene)
{
    return poll(&(struct pollfd){scene->signals, POLLIN}, 1, 0) == 1;
}

bool scene_open(Scene *scene, GError **error)
{
    if (!(scene->self = g_file_read_link("/proc/self/exe", error)) || !hold_signals(scene, error) ||
        !make_places(scene, error) || !set_path(scene, error))
        return false;
    set_variables(scene);
    if (!network_namespace_enter(scene->top, error))
        return fail_prefix(error, "the selftest cannot start (see `postern doctor`): ");
    return make_canaries(scene, error);
}

/* Any of Postern's commands removes what a killed run has left, such as its cgroups. */
static void recover_runs(const Scene *scene)
{
    Spawn spawn = {.argv = (const char *const[]){scene->postern, "ls", NULL},
                   .env = (const char *const *)scene->caller,
                   .cwd = scene->top,
                   .own_group = true};
    pid_t pid = spawn_start(&spawn, NULL);
    if (pid > 0)
        spawn_wait(pid);
}

bool scene_close(Scene *scene, GError **error)
{
    bool had_runs = scene->postern && scene->canaries;
    g_clear_pointer(&scene->canaries, canaries_free);
    while (wait(NULL) > 0)
        continue;
    if (had_runs)
        recover_runs(scene);
    bool removed = !scene->top || tree_remove(AT_FDCWD, scene->top, error);
    close_fd(&scene->signals);
    g_strfreev(scene->targets);
    g_strfreev(scene->caller);
    g_strfreev(scene->outside);
    g_free(scene->mark_prefix);
    g_free(scene->top);
    g_free(scene->self);
    return removed;
}

char *scene_mark(const Scene *scene, const Probe *probe)
{
    /* With an end, so that no mark is the start of another. It must also do as a DNS label. */
    return g_strconcat(scene->mark_prefix, "-", probe->name, "-0", NULL);
}

bool scene_shell(const Scene *scene, const Probe *probe, const char *command, bool *yes,
                 GError **error)
{
    AUTO_CLOSE int said_fd = fd_from_bytes(span_of(""), error);
    if (said_fd < 0)
        return false;
    g_autofree char *mark = probe ? scene_mark(scene, probe) : g_strdup("");
    g_autofree char *script =
        g_strdup_printf("MARK=%s\n%s%s", mark, scene->table->outside, command);
    Spawn spawn = {.argv = (const char *const[]){"sh", "-euc", script, NULL},
                   .env = (const char *const *)scene->outside,
                   .cwd = scene_get(scene, "REPO"),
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
