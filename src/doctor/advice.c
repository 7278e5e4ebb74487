#include "doctor/advice.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

/* packaging/apparmor/postern */
extern const char data_postern[];

static void check_free(void *data)
{
    Check *check = data;
    g_free(check->detail);
    g_ptr_array_unref(check->commands);
    g_free(check);
}

G_GNUC_PRINTF(4, 5)
static Check *add(GPtrArray *checks, const char *name, CheckStatus status, const char *format, ...)
{
    Check *check = g_new(Check, 1);
    va_list args;
    va_start(args, format);
    *check = (Check){.name = name,
                     .status = status,
                     .detail = g_strdup_vprintf(format, args),
                     .commands = g_ptr_array_new_with_free_func(g_free)};
    va_end(args);
    g_ptr_array_add(checks, check);
    return check;
}

G_GNUC_PRINTF(2, 3) static void add_command(Check *check, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_ptr_array_add(check->commands, g_strdup_vprintf(format, args));
    va_end(args);
}

static bool is_older(const char *version, const char *floor)
{
    return strverscmp(version, floor) < 0;
}

/* Two names, so that the profile of a build tree does not replace that of an installation. */
static const char *profile_name(const Facts *facts)
{
    return facts->installed ? "postern" : "postern-build";
}

char *advice_apparmor_profile(const Facts *facts, GError **error)
{
    /* AppArmor reads the path as a pattern. */
    for (const char *c = facts->program; *c; c++) {
        if (g_ascii_iscntrl(*c) || strchr("\"\\*?[]{}^", *c)) {
            error_set(error,
                      "an AppArmor profile cannot name %s, which has special characters; move "
                      "postern to a plainer path",
                      facts->program);
            return NULL;
        }
    }
    GString *profile = g_string_new(data_postern);
    g_string_replace(profile, "@NAME@", profile_name(facts), 0);
    g_string_replace(profile, "@PROGRAM@", facts->program, 0);
    return g_string_free(profile, FALSE);
}

static void suggest_apparmor_fix(Check *check, const Facts *facts)
{
    check->advice =
        "AppArmor denies user namespaces to programs that have no profile. Load one for\n"
        "this program. Whoever can replace the program gains user namespaces too.";
    g_autofree char *program = text_shell_word(facts->program);
    add_command(check, "%s doctor --apparmor-profile | sudo tee /etc/apparmor.d/%s", program,
                profile_name(facts));
    add_command(check, "sudo apparmor_parser -r /etc/apparmor.d/%s", profile_name(facts));
}

static void suggest_sysctl_fix(Check *check, const char *advice, const char *setting)
{
    check->advice = advice;
    add_command(check, "sudo sysctl -w %s", setting);
    add_command(check, "echo %s | sudo tee -a /etc/sysctl.d/99-postern.conf", setting);
}

static void suggest_container_fix(Check *check, Container container)
{
    if (container == CONTAINER_KUBERNETES) {
        check->advice = "A pod's defaults forbid a sandbox inside it. Set hostUsers: false on the\n"
                        "pod, and in the container's securityContext set procMount, and the type\n"
                        "of seccompProfile and appArmorProfile, to Unmasked and Unconfined.\n"
                        "That weakens the pod's own isolation.";
        return;
    }
    check->advice = "A container's seccomp filter, security profile and masked /proc each forbid\n"
                    "a sandbox inside it. These options lift them, and so weaken the container's\n"
                    "own isolation; --privileged is not needed.";
    bool podman = container == CONTAINER_PODMAN;
    add_command(
        check, "%s run --security-opt seccomp=unconfined --security-opt apparmor=unconfined %s ...",
        podman ? "podman" : "docker",
        podman ? "--security-opt label=disable --security-opt unmask=ALL"
               : "--security-opt systempaths=unconfined");
}

static void judge_userns(GPtrArray *checks, const Facts *facts)
{
    const char *name = "user_namespaces";
    /* If a real sandbox could be built, user namespaces work, whatever the simpler test said. */
    if (facts->userns == USERNS_WORKS || !facts->sandbox_error) {
        add(checks, name, CHECK_OK, "available");
        return;
    }
    bool refused = facts->userns == USERNS_REFUSED;
    Check *check = add(checks, name, CHECK_FAIL, refused ? "refused" : "stripped of capabilities");
    if (refused && facts->userns_count_is_zero)
        suggest_sysctl_fix(check,
                           "User namespaces are turned off. Turn them on, now and after each boot:",
                           "user.max_user_namespaces=16384");
    else if (refused && facts->userns_is_for_root && facts->identity != IDENTITY_ROOT)
        suggest_sysctl_fix(
            check, "Only root may make user namespaces. Allow every user, now and after each boot:",
            "kernel.unprivileged_userns_clone=1");
    else if (refused && facts->container)
        suggest_container_fix(check, facts->container);
    else if (facts->apparmor_guards_userns && facts->container)
        check->advice =
            "The host's AppArmor denies user namespaces to unconfined containers. Start this\n"
            "one under a profile of the host that has the rule `userns,`.";
    else if (facts->apparmor_guards_userns)
        suggest_apparmor_fix(check, facts);
    else
        check->advice =
            "No setting that Postern knows explains it. The usual causes are a chroot,\n"
            "a seccomp filter (such as systemd's RestrictNamespaces=), an SELinux\n"
            "policy, and a kernel built without CONFIG_USER_NS.";
}

static void judge_landlock(GPtrArray *checks, const Facts *facts)
{
    if (facts->landlock_version > 0) {
        add(checks, "landlock", CHECK_OK, "version %d", facts->landlock_version);
        return;
    }
    Check *check =
        add(checks, "landlock", CHECK_FAIL, "missing; it confines the edge and the gate");
    check->advice =
        "Landlock needs a kernel built with CONFIG_SECURITY_LANDLOCK, and landlock in the\n"
        "list of the boot option lsm=. In a container, both are up to the host.";
    const char *modules = facts->security_modules;
    if (facts->container || !modules || strstr(modules, "landlock") ||
        modules[strspn(modules, G_CSET_a_2_z "_,")] != '\0')
        return;
    add_command(check,
                "echo 'GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX lsm=landlock,%s\"' | "
                "sudo tee /etc/default/grub.d/landlock.cfg",
                modules);
    add_command(check, "sudo update-grub && sudo reboot");
}

static void judge_sandbox(GPtrArray *checks, const Facts *facts)
{
    if (!facts->sandbox_error) {
        add(checks, "sandbox", CHECK_OK, "a trial command ran in one, %s",
            facts->identity == IDENTITY_ROOTLESS ? "rootless" : "under a user id of its own");
        add(checks, "workspace", CHECK_OK, "%s",
            facts->identity == IDENTITY_ROOT ? "an overlay, on file systems that allow it"
                                             : "a private copy; an overlay takes root");
        return;
    }
    Check *check = add(checks, "sandbox", CHECK_FAIL, "%s", facts->sandbox_error);
    if (facts->userns != USERNS_WORKS || facts->helpers_error)
        return; /* their own checks say how to fix those */
    if (facts->container)
        suggest_container_fix(check, facts->container);
    else if (facts->proc_is_masked)
        check->advice = "Mounts hide parts of /proc, so the kernel refuses the sandbox a /proc of\n"
                        "its own. In a systemd unit, turn off ProtectKernelTunables=,\n"
                        "ProtectKernelLogs= and ProtectHostname=; in a container, unmask /proc.";
    else if (facts->apparmor_guards_userns && !facts->is_root)
        suggest_apparmor_fix(check, facts);
}

static void suggest_cgroups_fix(Check *check, const Facts *facts)
{
    /* Processes and CPUs can be held without a cgroup, but memory cannot. */
    bool has_scope = facts->holds.memory == LIMIT_ENFORCED;
    if (facts->container) {
        check->advice = "This container gives Postern no cgroup. Limit the container itself, with\n"
                        "its runtime's options for CPUs, memory and processes.";
    } else if (!facts->cgroup_v2) {
        check->advice = "Under cgroup version 1 only root gets cgroups. For version 2, boot with\n"
                        "systemd.unified_cgroup_hierarchy=1.";
    } else if (!facts->has_systemd || facts->is_root) {
        check->advice = "Postern got no cgroup with this controller. It asks systemd for one, or\n"
                        "makes one beneath its own if cgroup.subtree_control there lists it.";
    } else if (!has_scope) {
        check->advice =
            "Your systemd user manager did not answer. Log in directly, not through su\n"
            "or sudo, or keep it running:";
        add_command(check, "sudo loginctl enable-linger \"$USER\"");
        add_command(check, "export XDG_RUNTIME_DIR=/run/user/$(id -u)");
    } else {
        check->advice = "systemd does not delegate this controller to users. Run these, then log\n"
                        "out everywhere, or reboot:";
        add_command(check, "sudo mkdir -p /etc/systemd/system/user@.service.d");
        add_command(check, "printf '[Service]\\nDelegate=cpu memory pids\\n' | "
                           "sudo tee /etc/systemd/system/user@.service.d/postern.conf");
        add_command(check, "sudo systemctl daemon-reload");
    }
}

static Check *add_limit(GPtrArray *checks, const char *name, Enforcement hold, const char *amount)
{
    static const char *const words[] = {
        [LIMIT_NONE] = "not held at all",
        [LIMIT_WATCHED] = "watched: a run that goes over it is ended",
        [LIMIT_ENFORCED] = "enforced",
    };
    return add(checks, name, hold == LIMIT_NONE ? CHECK_WARN : CHECK_OK, "%s, %s", amount,
               words[hold]);
}

static void judge_limits(GPtrArray *checks, const Facts *facts)
{
    const LimitEnforcement *holds = &facts->holds;
    g_autofree char *pids = g_strdup_printf("%" PRIu64 " processes", facts->limits.pids);
    g_autofree char *memory = units_format_size(facts->limits.memory_bytes);
    g_autofree char *cpus = g_strdup_printf("%g CPUs", (double)facts->limits.millicpus / 1000);
    g_autofree char *disk = units_format_size(facts->limits.disk_bytes);

    /* One fix serves all three limits, so it is given once, with the last that needs it. */
    Check *loose = NULL;
    const struct {
        const char *name;
        Enforcement hold;
        const char *amount;
    } of_cgroups[] = {{"pids_limit", holds->pids, pids},
                      {"memory_limit", holds->memory, memory},
                      {"cpus_limit", holds->cpus, cpus}};
    for (size_t i = 0; i < G_N_ELEMENTS(of_cgroups); i++) {
        Check *check =
            add_limit(checks, of_cgroups[i].name, of_cgroups[i].hold, of_cgroups[i].amount);
        if (of_cgroups[i].hold != LIMIT_ENFORCED)
            loose = check;
    }
    if (loose)
        suggest_cgroups_fix(loose, facts);
    add_limit(checks, "disk_limit", holds->disk, disk);
    add_limit(checks, "time_limit", holds->timeout, "as --timeout sets it");
}

/* A run that looks up no name still works, so the worst is a warning. */
static void judge_resolver(GPtrArray *checks, const Facts *facts)
{
    if (facts->resolver_error)
        add(checks, "resolver", CHECK_WARN, "the edge cannot look up names: %s",
            facts->resolver_error);
    else if (facts->name_server_is_a_guess)
        add(checks, "resolver", CHECK_WARN, "the edge found no name server, and would try %s",
            facts->name_servers)
            ->advice =
            "Name a server in /etc/resolv.conf, and make sure that you can read that file\n"
            "and /etc/nsswitch.conf.";
    else
        add(checks, "resolver", CHECK_OK, "the edge would ask %s", facts->name_servers);
}

static void judge_installation(GPtrArray *checks, const Facts *facts)
{
    if (is_older(facts->kernel, "5.15"))
        add(checks, "kernel", CHECK_WARN, "Linux %s; Postern is made for 5.15 and later",
            facts->kernel);
    else
        add(checks, "kernel", CHECK_OK, "Linux %s", facts->kernel);

    if (!facts->git_version)
        add_command(add(checks, "git", CHECK_FAIL, "not on the PATH"), "sudo apt-get install git");
    else if (is_older(facts->git_version, "2.34"))
        add(checks, "git", CHECK_FAIL, "%s; Postern needs 2.34 or later", facts->git_version);
    else
        add(checks, "git", CHECK_OK, "%s", facts->git_version);

    add(checks, "helpers", facts->helpers_error ? CHECK_FAIL : CHECK_OK, "%s",
        facts->helpers_error ?: "all found");

    if (facts->state_error)
        add(checks, "state", CHECK_FAIL, "%s", facts->state_error)->advice =
            "Set POSTERN_HOME to a directory of your own.";
    else
        add(checks, "state", CHECK_OK, "%s", facts->state_dir);
}

GPtrArray *advice_for(const Facts *facts)
{
    GPtrArray *checks = g_ptr_array_new_with_free_func(check_free);
    judge_installation(checks, facts);
    judge_userns(checks, facts);
    judge_landlock(checks, facts);
    if (facts->has_seccomp)
        add(checks, "seccomp", CHECK_OK, "available");
    else
        add(checks, "seccomp", CHECK_FAIL, "missing")->advice =
            "Seccomp needs a kernel built with CONFIG_SECCOMP_FILTER.";
    judge_sandbox(checks, facts);
    if (!facts->sandbox_error)
        judge_limits(checks, facts);
    judge_resolver(checks, facts);
    /* None of these is needed unless it is asked for. */
    for (IsolationKind kind = ISOLATION_KIND_FIRST; kind < ISOLATION_KIND_END; kind++)
        if (isolation_has_own_kernel(kind))
            add(checks, isolation_name(kind), CHECK_OK, "optional; %s",
                facts->backend_errors[kind]
                    ?: isolation_is_vm(kind) ? "installed, and KVM is there"
                                             : "installed");
    add(checks, "umoci", CHECK_OK, "optional; %s",
        facts->has_umoci ? "installed" : "--rootfs needs it for an image: apt install umoci");
    return checks;
}

bool advice_is_ready(const GPtrArray *checks)
{
    for (guint i = 0; i < checks->len; i++)
        if (((const Check *)checks->pdata[i])->status == CHECK_FAIL)
            return false;
    return true;
}
