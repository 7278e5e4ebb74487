/* Runs during the build: prints the seccomp filter of postern-gate and its git processes.
 *
 * Absent on purpose: sockets, signals to others, leaving the process group, and the changes of
 * mode, owner, times and length by path, which Landlock does not govern in every version. */
#include "sandbox/confine/filter_compile.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>

int main(void)
{
    scmp_filter_ctx filter = filter_begin(SCMP_ACT_ERRNO(ENOSYS));
    filter_add(filter, SCMP_ACT_ALLOW,
               "read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 "
               "pipe pipe2 poll ppoll memfd_create fsync fdatasync ftruncate "
               "open openat access faccessat faccessat2 stat lstat fstat newfstatat statx "
               "readlink readlinkat getdents64 getcwd chdir umask mkdir mkdirat link linkat "
               "rename renameat renameat2 unlink unlinkat "
               "brk mmap munmap mremap mprotect madvise "
               "execve vfork wait4 exit exit_group prctl arch_prctl futex rseq set_robust_list "
               "set_tid_address rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack "
               "restart_syscall getpid getppid gettid getuid geteuid getgid getegid getrlimit "
               "getrandom clock_gettime gettimeofday time uname sysinfo sched_getaffinity "
               "sched_yield");
    filter_add_if(filter, SCMP_ACT_ALLOW, "clone", 0,
                  CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC |
                      CLONE_NEWUTS | CLONE_NEWCGROUP | CLONE_PARENT,
                  0);
    filter_add_if(filter, SCMP_ACT_ALLOW, "prlimit64", 0, UINT32_MAX, 0);
    static const uint32_t commands[] = {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD,
                                        F_SETFD, F_GETFL,         F_SETFL};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        filter_add_if(filter, SCMP_ACT_ALLOW, "fcntl", 1, UINT32_MAX, commands[i]);
#ifdef POSTERN_SANITIZED
    filter_add(filter, SCMP_ACT_ALLOW, "ptrace getdents");
#endif
    filter_print(filter, "gate_filter");
    return 0;
}
