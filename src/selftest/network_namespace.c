#include "selftest/network_namespace.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/spawn.h"
#include "sandbox/identity.h"
#include "sandbox/loopback.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#define NAMESPACES (CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWNS)

/* Each id stays what it is, so that Postern behaves as it does outside. */
static char *same_ids(unsigned own, unsigned runs)
{
    return own == runs ? g_strdup_printf("%u %u 1\n", own, own)
                       : g_strdup_printf("%u %u 1\n%u %u 1\n", own, own, runs, runs);
}

static bool map_ids(int proc_fd, const Identity *identity)
{
    g_autofree char *users = same_ids(geteuid(), identity->uid);
    g_autofree char *groups = same_ids(getegid(), identity->gid);
    return (identity->kind != IDENTITY_ROOTLESS ||
            file_write_control(proc_fd, "setgroups", "deny", NULL)) &&
           file_write_control(proc_fd, "uid_map", users, NULL) &&
           file_write_control(proc_fd, "gid_map", groups, NULL);
}

/* A child that stays outside writes the maps: from inside, root could map only one id. */
static bool enter_user_namespace(const Identity *identity, GError **error)
{
    AUTO_CLOSE int proc_fd = open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
    int moved[2];
    if (proc_fd < 0 || pipe2(moved, O_CLOEXEC) < 0)
        return fail_errno(error,
                          "cannot start the process that makes the selftest's user namespace");
    pid_t mapper = fork();
    if (mapper == 0) {
        close(moved[1]);
        _exit(read(moved[0], &(char){0}, 1) == 1 && map_ids(proc_fd, identity) ? 0 : 1);
    }
    bool entered = (mapper > 0 && unshare(CLONE_NEWUSER) == 0 && write(moved[1], "", 1) == 1) ||
                   fail_errno(error, "cannot make a user namespace");
    close(moved[0]);
    close(moved[1]);
    bool mapped = mapper > 0 && spawn_wait(mapper) == 0;
    return entered && (mapped || fail(error, "cannot map ids into a user namespace"));
}

/* A file that is missing can stay so: the defaults are to ask 127.0.0.1. */
static bool replace_in_etc(const char *dir, const char *name, const char *text, GError **error)
{
    g_autofree char *ours = g_build_filename(dir, name, NULL);
    g_autofree char *theirs = g_build_filename("/etc", name, NULL);
    if (!g_file_set_contents_full(ours, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, error))
        return false;
    return mount(ours, theirs, NULL, MS_BIND, NULL) == 0 || errno == ENOENT ||
           fail_errno(error, "cannot cover %s", theirs);
}

/* systemd-resolved and nscd are reached by Unix sockets, and would ask the real network. */
static bool confine_lookups(const char *dir, GError **error)
{
    if (mount("none", "/var/run/nscd", "tmpfs", MS_RDONLY, NULL) < 0 && errno != ENOENT)
        return fail_errno(error, "cannot cover /var/run/nscd");
    return replace_in_etc(dir, "resolv.conf", "nameserver 127.0.0.1\n", error) &&
           replace_in_etc(dir, "hosts", "127.0.0.1 localhost\n", error) &&
           replace_in_etc(dir, "nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n",
                          error);
}

bool network_namespace_enter(const char *dir, GError **error)
{
    Identity identity;
    if (!identity_choose(&identity, error) ||
        (!identity_is_privileged(&identity) && !enter_user_namespace(&identity, error)))
        return false;
    if (unshare(NAMESPACES) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return fail_errno(error, "cannot make namespaces for the selftest");
    return loopback_up(error) && confine_lookups(dir, error);
}
