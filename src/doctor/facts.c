#include "doctor/facts.h"

#include "base/file.h"
#include "base/git.h"
#include "base/spawn.h"
#include "edge/client.h"
#include "isolation/backend.h"
#include "sandbox/confine/landlock.h"
#include "sandbox/job.h"
#include "state/state.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    SYSTEM_FILE_MAX = 16 * 1024 * 1024,
    TRIAL_TIMEOUT_MS = 20000
};

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static const char *keep(GStringChunk *strings, const char *text)
{
    return text ? g_string_chunk_insert(strings, text) : NULL;
}

static const char *keep_error(GStringChunk *strings, const GError *error)
{
    return error ? keep(strings, error->message) : NULL;
}

static char *read_system_file(const char *path)
{
    GString *text = file_read(AT_FDCWD, path, SYSTEM_FILE_MAX, NULL);
    return text ? g_strchomp(g_string_free(text, FALSE)) : NULL;
}

static bool setting_is(const char *path, const char *value)
{
    g_autofree char *text = read_system_file(path);
    return g_strcmp0(text, value) == 0;
}

static Userns try_userns(void)
{
    pid_t pid = fork();
    if (pid == 0) {
        if (unshare(CLONE_NEWUSER) < 0)
            _exit(USERNS_REFUSED);
        _exit(unshare(CLONE_NEWNS) < 0 ? USERNS_POWERLESS : USERNS_WORKS);
    }
    int status = pid < 0 ? USERNS_REFUSED : spawn_wait(pid);
    return status > USERNS_WORKS ? USERNS_REFUSED : (Userns)status;
}

static Container find_container(void)
{
    if (g_getenv("KUBERNETES_SERVICE_HOST"))
        return CONTAINER_KUBERNETES;
    if (exists("/run/.containerenv"))
        return CONTAINER_PODMAN;
    return exists("/.dockerenv") ? CONTAINER_DOCKER : CONTAINER_NONE;
}

/* The kernel mounts no new /proc in a user namespace if that would show what a mount covers. A
 * mount on one of its permanently empty directories covers nothing. */
static bool is_proc_masked(void)
{
    g_autofree char *mounts = read_system_file("/proc/self/mounts");
    Span rest = span_of(mounts ?: "");
    for (Span line, source, target; span_take(&rest, '\n', &line);)
        if (span_take(&line, ' ', &source) && span_take(&line, ' ', &target) &&
            span_starts_with(target, "/proc/") && !span_is(target, "/proc/sys/fs/binfmt_misc") &&
            !span_is(target, "/proc/fs/nfsd"))
            return true;
    return false;
}

static const char *find_git_version(GStringChunk *strings)
{
    g_autofree char *line = git_line(&(Git){.cwd = "/"}, GIT_ARGS("version"), NULL);
    return line ? keep(strings, line + strcspn(line, G_CSET_DIGITS)) : NULL;
}

static void try_state(Facts *facts, GStringChunk *strings)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *dir = state_dir(&error);
    if (dir && access(dir, W_OK | X_OK) < 0)
        error_set_errno(&error, "cannot write to %s", dir);
    facts->state_dir = keep(strings, dir);
    facts->state_error = keep_error(strings, error);
}

static void try_sandbox(Facts *facts, GStringChunk *strings)
{
    g_autoptr(GError) error = NULL;
    Identity identity = {0};
    Limits limits = facts->limits;
    limits.timeout_ms = TRIAL_TIMEOUT_MS;
    SandboxJob job = {
        .identity = &identity, .limits = &limits, .argv = (const char *const[]){"true", NULL}};
    if (identity_choose(&identity, &error) && sandbox_job_run(&job, &error))
        sandbox_probe_limits(&identity, &limits, &facts->holds, &error);
    facts->identity = identity.kind;
    facts->sandbox_error = keep_error(strings, error);
}

static void try_resolver(Facts *facts, GStringChunk *strings)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) servers = edge_name_servers(&error);
    facts->resolver_error = keep_error(strings, error);
    if (!servers)
        return;
    g_autofree char *list = g_strjoinv(", ", servers);
    facts->name_servers = keep(strings, list);
    /* c-ares falls back on this address when it has no settings. */
    g_autofree char *settings = read_system_file("/etc/resolv.conf");
    facts->name_server_is_a_guess =
        g_str_equal(list, "127.0.0.1") &&
        !g_regex_match_simple("^\\s*nameserver\\s+127\\.0\\.0\\.1\\b", settings ?: "",
                              G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static const char *look_for_backend(IsolationKind kind, GStringChunk *strings)
{
    g_autoptr(GError) error = NULL;
    backend_check(&(Isolation){.kind = kind}, &error);
    return keep_error(strings, error);
}

Facts facts_of_program(GStringChunk *strings)
{
    static const char *const helpers[] = {POSTERN_HELPERS};
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    Facts facts = {.program = keep(strings, program ?: "postern")};
    g_autoptr(GError) error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(helpers) && !error; i++) {
        g_autofree char *path = spawn_helper_path(helpers[i], &error);
        g_autofree char *dir = g_path_get_dirname(path ?: "");
        facts.installed |= g_str_has_suffix(dir, "/libexec/postern");
    }
    facts.helpers_error = keep_error(strings, error);
    return facts;
}

Facts facts_gather(GStringChunk *strings)
{
    Facts facts = facts_of_program(strings);
    struct utsname system_name;
    facts.kernel = keep(strings, uname(&system_name) == 0 ? system_name.release : "unknown");
    facts.git_version = find_git_version(strings);
    try_state(&facts, strings);

    facts.is_root = geteuid() == 0;
    facts.userns = try_userns();
    facts.userns_count_is_zero = setting_is("/proc/sys/user/max_user_namespaces", "0");
    facts.userns_is_for_root = setting_is("/proc/sys/kernel/unprivileged_userns_clone", "0");
    facts.apparmor_guards_userns =
        setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1");
    facts.container = find_container();
    facts.proc_is_masked = is_proc_masked();

    facts.landlock_version = landlock_version();
    g_autofree char *modules = read_system_file("/sys/kernel/security/lsm");
    facts.security_modules = keep(strings, modules);
    /* A kernel that has filters gets as far as reading the one that is not there. */
    facts.has_seccomp = prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) < 0 && errno == EFAULT;

    facts.limits = limits_for_machine();
    facts.cgroup_v2 = exists("/sys/fs/cgroup/cgroup.controllers");
    facts.has_systemd = exists("/run/systemd/system");
    try_sandbox(&facts, strings);
    try_resolver(&facts, strings);
    for (IsolationKind kind = ISOLATION_KIND_FIRST; kind < ISOLATION_KIND_END; kind++)
        facts.backend_errors[kind] = look_for_backend(kind, strings);
    g_autofree char *umoci = g_find_program_in_path("umoci");
    facts.has_umoci = umoci != NULL;
    return facts;
}
