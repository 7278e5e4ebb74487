#include "../base/rows.h"
#include "doctor/advice.h"

/* A row gives only how its machine differs from one on which everything works. */
typedef struct {
    const char *name;
    Facts facts;
    const char *check;
    CheckStatus status;
    const char *says; /* somewhere in the detail, advice or commands; NULL for no advice */
    const char *never_says;
} Row;

#define NO_SANDBOX .sandbox_error = "the trial's own words"
#define WORKING .userns = USERNS_WORKS
#define HOLDS(memory, cpus) \
    WORKING, .holds = {LIMIT_ENFORCED, memory, cpus, LIMIT_WATCHED, LIMIT_ENFORCED}
#define SYSTEMD .cgroup_v2 = true, .has_systemd = true
#define ABSENT (-1)

static const Row rows[] = {
    {"all-well", {WORKING}, "sandbox", CHECK_OK},
    {"ubuntu-installed",
     {NO_SANDBOX, .userns = USERNS_POWERLESS, .apparmor_guards_userns = true, .installed = true},
     "user_namespaces",
     CHECK_FAIL,
     "sudo apparmor_parser -r /etc/apparmor.d/postern\n",
     "sysctl"},
    {"ubuntu-build-tree",
     {NO_SANDBOX, .userns = USERNS_REFUSED, .apparmor_guards_userns = true,
      .program = "/a b/postern"},
     "user_namespaces",
     CHECK_FAIL,
     "'/a b/postern' doctor --apparmor-profile | sudo tee /etc/apparmor.d/postern-build\n"},
    {"ubuntu-with-profile", {WORKING, .apparmor_guards_userns = true}, "user_namespaces", CHECK_OK},
    {"ubuntu-refuses-later",
     {NO_SANDBOX, WORKING, .apparmor_guards_userns = true},
     "sandbox",
     CHECK_FAIL,
     "--apparmor-profile"},
    {"count-is-zero",
     {NO_SANDBOX, .userns_count_is_zero = true, .apparmor_guards_userns = true},
     "user_namespaces",
     CHECK_FAIL,
     "sysctl -w user.max_user_namespaces=",
     "AppArmor"},
    {"for-root-only",
     {NO_SANDBOX, .userns_is_for_root = true},
     "user_namespaces",
     CHECK_FAIL,
     "sysctl -w kernel.unprivileged_userns_clone=1"},
    {"for-root-only-and-root",
     {NO_SANDBOX, .userns_is_for_root = true, .identity = IDENTITY_ROOT},
     "user_namespaces",
     CHECK_FAIL,
     "chroot",
     "sysctl"},
    {"unexplained", {NO_SANDBOX}, "user_namespaces", CHECK_FAIL, "No setting"},
    {"trial-overrules-probe", {.userns = USERNS_REFUSED}, "user_namespaces", CHECK_OK},
    {"docker-seccomp",
     {NO_SANDBOX, .container = CONTAINER_DOCKER, .apparmor_guards_userns = true},
     "user_namespaces",
     CHECK_FAIL,
     "docker run --security-opt seccomp=unconfined",
     "apparmor_parser"},
    {"docker-mended-once",
     {NO_SANDBOX, .container = CONTAINER_DOCKER},
     "sandbox",
     CHECK_FAIL,
     "the trial's own words",
     "docker"},
    {"docker-masked",
     {NO_SANDBOX, WORKING, .container = CONTAINER_DOCKER, .proc_is_masked = true},
     "sandbox",
     CHECK_FAIL,
     "systempaths=unconfined"},
    {"docker-on-ubuntu",
     {NO_SANDBOX, .userns = USERNS_POWERLESS, .container = CONTAINER_DOCKER,
      .apparmor_guards_userns = true},
     "user_namespaces",
     CHECK_FAIL,
     "host's AppArmor",
     "apparmor_parser"},
    {"docker-that-works", {WORKING, .container = CONTAINER_DOCKER}, "sandbox", CHECK_OK},
    {"podman",
     {NO_SANDBOX, WORKING, .container = CONTAINER_PODMAN},
     "sandbox",
     CHECK_FAIL,
     "unmask=ALL",
     "docker"},
    {"kubernetes",
     {NO_SANDBOX, .container = CONTAINER_KUBERNETES},
     "user_namespaces",
     CHECK_FAIL,
     "procMount",
     "docker"},
    {"masked-by-systemd",
     {NO_SANDBOX, WORKING, .proc_is_masked = true},
     "sandbox",
     CHECK_FAIL,
     "ProtectKernelTunables"},
    {"helper-missing-in-container",
     {NO_SANDBOX, WORKING, .helpers_error = "gone", .container = CONTAINER_DOCKER},
     "sandbox",
     CHECK_FAIL,
     "the trial's own words",
     "docker"},
    {"landlock-off",
     {WORKING, .landlock_version = ABSENT, .security_modules = "yama,apparmor"},
     "landlock",
     CHECK_FAIL,
     "lsm=landlock,yama,apparmor\""},
    {"landlock-on-but-refused",
     {WORKING, .landlock_version = ABSENT, .security_modules = "landlock"},
     "landlock",
     CHECK_FAIL,
     "CONFIG_SECURITY_LANDLOCK",
     "grub"},
    {"landlock-odd-modules",
     {WORKING, .landlock_version = ABSENT, .security_modules = "a'b"},
     "landlock",
     CHECK_FAIL,
     "CONFIG_SECURITY_LANDLOCK",
     "grub"},
    {"cpu-not-delegated",
     {HOLDS(LIMIT_ENFORCED, LIMIT_NONE), SYSTEMD},
     "cpus_limit",
     CHECK_WARN,
     "Delegate=cpu memory pids"},
    {"no-user-manager",
     {HOLDS(LIMIT_WATCHED, LIMIT_NONE), SYSTEMD},
     "cpus_limit",
     CHECK_WARN,
     "enable-linger",
     "Delegate"},
    {"no-user-manager-on-two-cores",
     {HOLDS(LIMIT_WATCHED, LIMIT_ENFORCED), SYSTEMD},
     "memory_limit",
     CHECK_OK,
     "enable-linger",
     "Delegate"},
    {"cgroups-mended-once", {HOLDS(LIMIT_WATCHED, LIMIT_NONE), SYSTEMD}, "memory_limit", CHECK_OK},
    {"cgroup-v1",
     {HOLDS(LIMIT_WATCHED, LIMIT_NONE), .has_systemd = true},
     "cpus_limit",
     CHECK_WARN,
     "unified_cgroup_hierarchy=1"},
    {"no-systemd",
     {HOLDS(LIMIT_WATCHED, LIMIT_NONE), .cgroup_v2 = true},
     "cpus_limit",
     CHECK_WARN,
     "subtree_control",
     "systemctl"},
    {"container-cgroups",
     {HOLDS(LIMIT_WATCHED, LIMIT_NONE), .container = CONTAINER_DOCKER},
     "cpus_limit",
     CHECK_WARN,
     "the container itself"},
    {"all-enforced", {HOLDS(LIMIT_ENFORCED, LIMIT_ENFORCED), SYSTEMD}, "cpus_limit", CHECK_OK},
    {"no-resolver", {WORKING, .resolver_error = "its words"}, "resolver", CHECK_WARN, "its words"},
    {"git-oldest", {WORKING, .git_version = "2.34.0"}, "git", CHECK_OK},
    {"git-three-digits", {WORKING, .git_version = "2.100.1"}, "git", CHECK_OK},
    {"git-too-old", {WORKING, .git_version = "2.9.5"}, "git", CHECK_FAIL, "2.34 or later"},
    {"kernel-oldest", {WORKING, .kernel = "5.15.0-91-generic"}, "kernel", CHECK_OK},
    {"kernel-too-old", {WORKING, .kernel = "5.4.0"}, "kernel", CHECK_WARN, "5.15"},
};

static Facts complete(Facts facts)
{
    facts.program = facts.program ?: "/usr/bin/postern";
    facts.kernel = facts.kernel ?: "6.8.0";
    facts.git_version = facts.git_version ?: "2.43.0";
    facts.state_dir = "/state";
    facts.name_servers = "127.0.0.1";
    facts.has_seccomp = true;
    facts.landlock_version = facts.landlock_version == ABSENT ? 0 : 4;
    return facts;
}

static void check_row(const void *data)
{
    const Row *row = data;
    Facts facts = complete(row->facts);
    g_autoptr(GPtrArray) checks = advice_for(&facts);
    g_assert_cmpint(advice_is_ready(checks), ==, row->status != CHECK_FAIL);

    guint index = 0;
    while (index < checks->len && !g_str_equal(((Check *)checks->pdata[index])->name, row->check))
        index++;
    g_assert_cmpuint(index, <, checks->len);
    const Check *check = checks->pdata[index];
    g_assert_cmpint(check->status, ==, row->status);

    g_autoptr(GString) all = g_string_new(NULL);
    g_string_printf(all, "%s\n%s\n", check->detail, check->advice ?: "");
    for (guint i = 0; i < check->commands->len; i++)
        g_string_append_printf(all, "%s\n", (char *)check->commands->pdata[i]);
    if (row->says ? !strstr(all->str, row->says) : check->advice != NULL)
        g_error("unexpected advice: %s", all->str);
    if (row->never_says)
        g_assert_null(strstr(all->str, row->never_says));
}

typedef struct {
    const char *name;
    const char *program;
    bool allowed;
} Path;

static const Path paths[] = {
    {"plain", "/opt/bin/postern", true}, {"space-and-accent", "/home/a é/postern", true},
    {"glob", "/home/*/postern", false},  {"alternatives", "/{a,b}/postern", false},
    {"quote", "/a\" {}/postern", false}, {"newline", "/a\nb/postern", false},
};

static void check_profile(const void *data)
{
    const Path *row = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *profile = advice_apparmor_profile(&(Facts){.program = row->program}, &error);
    if (!row->allowed) {
        g_assert_null(profile);
        assert_says(error, "plainer path");
        return;
    }
    g_autofree char *head = g_strdup_printf(
        "\nprofile postern-build \"%s\" flags=(unconfined) {\n  userns,\n", row->program);
    g_assert_nonnull(strstr(profile, head));
    g_assert_null(strchr(profile, '@'));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/doctor/advice", rows, check_row);
    ADD_ROWS("/doctor/profile", paths, check_profile);
    return g_test_run();
}
