/* Prints the sandbox's seccomp filters during the build. A run gets one allowlist and one list of
 * exceptions, since libseccomp cannot say "every value of an argument but these" in one filter.
 *
 * A call that is not listed gives ENOSYS, on which libraries fall back: that is the answer for
 * clone3, whose flags a filter cannot see, and for io_uring, whose operations pass no filter. */
#include "sandbox/confine/filter_compile.h"

#include <errno.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/personality.h>

#define ALLOW SCMP_ACT_ALLOW
#define REFUSE SCMP_ACT_ERRNO(EPERM)
#define WHOLE 0xffffffffU
#define NAMESPACES                                                                             \
    (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | \
     CLONE_NEWCGROUP)

static const char files[] =
    "access chdir chmod chown close close_range copy_file_range creat dup dup2 dup3 faccessat "
    "faccessat2 fadvise64 fallocate fchdir fchmod fchmodat fchmodat2? fchown fchownat fcntl "
    "fdatasync fgetxattr flistxattr flock fremovexattr fsetxattr fstat fstatfs fsync ftruncate "
    "futimesat getcwd getdents getdents64 getxattr inotify_add_watch inotify_init inotify_init1 "
    "inotify_rm_watch ioctl lchown lgetxattr link linkat listxattr llistxattr lremovexattr lseek "
    "lsetxattr lstat memfd_create mkdir mkdirat mknod mknodat newfstatat open openat openat2 pipe "
    "pipe2 pread64 preadv preadv2 pwrite64 pwritev pwritev2 read readahead readlink readlinkat "
    "readv removexattr rename renameat renameat2 rmdir sendfile setxattr splice stat statfs statx "
    "symlink symlinkat sync sync_file_range syncfs tee truncate umask unlink unlinkat utime "
    "utimensat utimes write writev io_cancel io_destroy io_getevents io_setup io_submit";

static const char memory[] = "brk get_mempolicy madvise membarrier mincore mlock mlock2 mlockall "
                             "mmap mprotect mremap msync munlock munlockall munmap pkey_alloc "
                             "pkey_free pkey_mprotect";

/* Debuggers and sanitizers need ptrace. It reaches only the run's own processes, and not init. */
static const char processes[] =
    "arch_prctl capget capset execve execveat exit exit_group fork get_robust_list getcpu getegid "
    "geteuid getgid getgroups getpgid getpgrp getpid getppid getpriority getrandom getresgid "
    "getresuid getrlimit getrusage getsid gettid getuid ioprio_get ioprio_set landlock_add_rule "
    "landlock_create_ruleset landlock_restrict_self pidfd_open prctl prlimit64 process_vm_readv "
    "process_vm_writev ptrace rseq sched_get_priority_max sched_get_priority_min "
    "sched_getaffinity sched_getattr sched_getparam sched_getscheduler sched_rr_get_interval "
    "sched_setaffinity sched_setattr sched_setparam sched_setscheduler sched_yield seccomp "
    "set_robust_list set_tid_address setfsgid setfsuid setgid setgroups setpgid setpriority "
    "setregid setresgid setresuid setreuid setrlimit setsid setuid sysinfo times uname vfork "
    "wait4 waitid";

static const char waiting[] =
    "alarm clock_getres clock_gettime clock_nanosleep epoll_create epoll_create1 epoll_ctl "
    "epoll_pwait epoll_pwait2? epoll_wait eventfd eventfd2 futex futex_waitv? getitimer "
    "gettimeofday kill nanosleep pause pidfd_send_signal poll ppoll pselect6 restart_syscall "
    "rt_sigaction rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_sigreturn rt_sigsuspend "
    "rt_sigtimedwait rt_tgsigqueueinfo select setitimer sigaltstack signalfd signalfd4 tgkill "
    "time timer_create timer_delete timer_getoverrun timer_gettime timer_settime timerfd_create "
    "timerfd_gettime timerfd_settime tkill";

static const char talking[] =
    "accept accept4 bind connect getpeername getsockname getsockopt listen recvfrom recvmmsg "
    "recvmsg sendmmsg sendmsg sendto setsockopt shutdown mq_getsetattr mq_notify mq_open "
    "mq_timedreceive mq_timedsend mq_unlink msgctl msgget msgrcv msgsnd semctl semget semop "
    "semtimedop shmat shmctl shmdt shmget";

static const char nesting[] = "chroot mount umount2 pivot_root setns sethostname open_tree "
                              "move_mount fsopen fsconfig fsmount mount_setattr";

/* Programs expect these to exist, and to be refused. */
static const char privileged[] = "add_key keyctl request_key bpf perf_event_open userfaultfd "
                                 "mbind set_mempolicy open_by_handle_at syslog";

static void allow_socket(scmp_filter_ctx filter, uint32_t family, uint32_t protocol)
{
    filter_add_if_both(filter, ALLOW, "socket", 0, family, 2, protocol);
}

static void print_allowlist(bool nested, const char *symbol)
{
    scmp_filter_ctx filter = filter_begin(SCMP_ACT_ERRNO(ENOSYS));
    const char *const groups[] = {files, memory, processes, waiting, talking, "clone unshare"};
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        filter_add(filter, ALLOW, groups[i]);
    filter_add(filter, nested ? ALLOW : REFUSE, nesting);
    filter_add(filter, REFUSE, privileged);

    filter_add_if(filter, ALLOW, "socketpair", 0, WHOLE, AF_UNIX);
    filter_add_if(filter, ALLOW, "socket", 0, WHOLE, AF_UNIX);
    allow_socket(filter, AF_NETLINK, NETLINK_ROUTE);
    allow_socket(filter, AF_NETLINK, NETLINK_SOCK_DIAG);
    const uint32_t protocols[] = {0, IPPROTO_TCP, IPPROTO_UDP};
    for (size_t i = 0; i < sizeof protocols / sizeof *protocols; i++) {
        allow_socket(filter, AF_INET, protocols[i]);
        allow_socket(filter, AF_INET6, protocols[i]);
    }
    filter_add_if(filter, ALLOW, "personality", 0, WHOLE, WHOLE);
    filter_add_if(filter, ALLOW, "personality", 0, ~(uint32_t)ADDR_NO_RANDOMIZE, PER_LINUX);
    filter_print(filter, symbol);
}

static void print_exceptions(bool nested, bool pinned, const char *symbol)
{
    scmp_filter_ctx filter = filter_begin(ALLOW);
    filter_add_if(filter, REFUSE, "ioctl", 1, WHOLE, TIOCSTI);
    filter_add_if(filter, REFUSE, "ioctl", 1, WHOLE, TIOCLINUX);
    /* With a cgroup namespace of its own, a run could mount its cgroup and raise its limits. */
    uint32_t refused = nested ? CLONE_NEWCGROUP : NAMESPACES;
    for (uint32_t flag = 1; flag != 0; flag <<= 1) {
        if (refused & flag) {
            filter_add_if(filter, REFUSE, "clone", 0, flag, flag);
            filter_add_if(filter, REFUSE, "unshare", 0, flag, flag);
        }
    }
    if (pinned)
        filter_add(filter, REFUSE, "sched_setaffinity");
    filter_print(filter, symbol);
}

/* virtiofsd gives up if it cannot shed the user's groups, and in a user namespace it cannot. */
static void print_for_file_server(const char *symbol)
{
    scmp_filter_ctx filter = filter_begin(ALLOW);
    filter_add(filter, SCMP_ACT_ERRNO(0), "setgroups");
    filter_print(filter, symbol);
}

int main(void)
{
    print_for_file_server("syscalls_file_server");
    print_allowlist(false, "syscalls_allowed");
    print_allowlist(true, "syscalls_allowed_nested");
    print_exceptions(false, false, "syscalls_excepted");
    print_exceptions(false, true, "syscalls_excepted_pinned");
    print_exceptions(true, false, "syscalls_excepted_nested");
    print_exceptions(true, true, "syscalls_excepted_nested_pinned");
    return 0;
}
