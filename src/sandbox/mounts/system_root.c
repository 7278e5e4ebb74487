#include "sandbox/mounts/system_root.h"

#include "base/json.h"
#include "base/tree.h"
#include "sandbox/identity.h"
#include "sandbox/mounts/inside_libraries.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

extern const char data_system_paths[];

static void add_devices(MountPlan *plan)
{
    static const char *const devices[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                          "/dev/random", "/dev/urandom", "/dev/tty"};
    static const char *const links[][2] = {
        {"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"},
        {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
        {"/dev/ptmx", "pts/ptmx"},          {"/etc/mtab", "/proc/self/mounts"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(devices); i++)
        mount_plan_add(plan, MOUNT_DEVICE, devices[i], devices[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
        mount_plan_add(plan, MOUNT_SYMLINK, links[i][0], links[i][1]);
    mount_plan_add(plan, MOUNT_DEVPTS, "/dev/pts", NULL);
}

static void add_names(MountPlan *plan, const char *home, const char *shell)
{
    g_autofree char *users =
        g_strdup_printf("root:x:0:0::/:/bin/false\n" SYSTEM_USER ":x:%d:%d::%s:%s\n"
                        "nobody:x:65534:65534::/:/bin/false\n",
                        SANDBOX_ID, SANDBOX_ID, home, shell);
    g_autofree char *groups =
        g_strdup_printf("root:x:0:\n" SYSTEM_USER ":x:%d:\nnogroup:x:65534:\n", SANDBOX_ID);
    mount_plan_add(plan, MOUNT_FILE, "/etc/passwd", users);
    mount_plan_add(plan, MOUNT_FILE, "/etc/group", groups);
    mount_plan_add(plan, MOUNT_FILE, "/etc/hostname", SYSTEM_HOSTNAME "\n");
    mount_plan_add(plan, MOUNT_FILE, "/etc/hosts",
                   "127.0.0.1 localhost " SYSTEM_HOSTNAME "\n::1 localhost " SYSTEM_HOSTNAME "\n");
    mount_plan_add(plan, MOUNT_FILE, "/etc/nsswitch.conf",
                   "passwd: files\ngroup: files\nhosts: files dns\n");
}

static void expose_in_etc(MountPlan *plan, const char *name)
{
    g_autofree char *path = g_strconcat("/etc/", name, NULL);
    mount_plan_expose(plan, path);
}

static void add_host_paths(MountPlan *plan)
{
    g_autoptr(json_t) paths = json_parse(span_of(data_system_paths), NULL);
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(paths, "show"), i, item)
        mount_plan_expose(plan, json_string_value(item));

    g_autoptr(DIR) etc = tree_open(AT_FDCWD, "/etc/.");
    g_auto(GStrv) patterns = json_to_strv(json_object_get(paths, "etc"));
    for (struct dirent *entry; etc && (entry = tree_next(etc));)
        for (char **pattern = patterns; *pattern; pattern++)
            if (**pattern == entry->d_name[0] && fnmatch(*pattern, entry->d_name, 0) == 0)
                expose_in_etc(plan, entry->d_name);
    json_array_foreach (json_object_get(paths, "etc_files"), i, item)
        expose_in_etc(plan, json_string_value(item));

    json_array_foreach (json_object_get(paths, "hide"), i, item)
        mount_plan_hide(plan, json_string_value(item));
}

static MountPlan *start_plan(const char *home, const char *shell)
{
    MountPlan *plan = mount_plan_new();
    mount_plan_add(plan, MOUNT_PROC, "/proc", NULL);
    mount_plan_add_tmpfs(plan, "/tmp", SYSTEM_TMPFS_BYTES);
    add_devices(plan);
    add_names(plan, home, shell);
    inside_libraries_add(plan);
    mount_plan_expose(plan, "/sys/devices/system/cpu");
    return plan;
}

MountPlan *system_root_bare_plan(const char *home)
{
    return start_plan(home, "/bin/sh");
}

MountPlan *system_root_plan(const char *home)
{
    /* Codex runs its commands in the shell that /etc/passwd names. */
    MountPlan *plan = start_plan(home, access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh");
    add_host_paths(plan);
    return plan;
}

void system_root_mask_proc(MountPlan *plan)
{
    static const char *const telling[] = {"/proc/keys", "/proc/cmdline"};
    for (size_t i = 0; i < G_N_ELEMENTS(telling); i++)
        if (access(telling[i], F_OK) == 0)
            mount_plan_add(plan, MOUNT_EMPTY, telling[i], NULL);
}
