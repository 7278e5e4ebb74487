/* A program that runs at build time. It prints the seccomp filter of postern-edge as C source,
 * which confine.c loads. The list below is every system call that a confined edge may make. */
#include "sandbox/confine/filter_compile.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/mman.h>

enum {
    SOCKET_TYPE_MASK = 0xf
};

static void allow_socket(scmp_filter_ctx filter, unsigned family, unsigned type)
{
    if (seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 3, SCMP_A0(SCMP_CMP_EQ, family),
                         SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, type),
                         SCMP_A2(SCMP_CMP_EQ, 0)) < 0)
        errx(1, "cannot add the rule for sockets");
}

int main(void)
{
    /* Other calls fail and do not kill the edge: libraries try a few that they can do without.
     */
    scmp_filter_ctx filter = filter_begin(SCMP_ACT_ERRNO(EPERM));
    filter_add(filter, SCMP_ACT_ALLOW,
               "epoll_wait epoll_pwait epoll_ctl poll ppoll "
               "accept4 connect shutdown getsockopt setsockopt getsockname "
               "recvfrom recvmsg sendto sendmsg "
               "read write writev pwrite64 lseek close ftruncate fstat newfstatat "
               "brk munmap mremap madvise futex getrandom getpid sysinfo "
               "clock_gettime gettimeofday time rt_sigreturn restart_syscall exit exit_group");
    filter_add_if(filter, SCMP_ACT_ALLOW, "openat", 2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY);
    filter_add_if(filter, SCMP_ACT_ALLOW, "mmap", 2, PROT_EXEC, 0);
    filter_add_if(filter, SCMP_ACT_ALLOW, "mprotect", 2, PROT_EXEC, 0);
    /* Not F_SETOWN, which sends signals. */
    static const unsigned commands[] = {F_GETFD, F_SETFD, F_GETFL, F_SETFL};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        filter_add_if(filter, SCMP_ACT_ALLOW, "fcntl", 1, UINT32_MAX, commands[i]);
    allow_socket(filter, AF_INET, SOCK_STREAM);
    allow_socket(filter, AF_INET, SOCK_DGRAM);
    allow_socket(filter, AF_INET6, SOCK_STREAM);
    allow_socket(filter, AF_INET6, SOCK_DGRAM);
#ifdef POSTERN_SANITIZED
    filter_add(filter, SCMP_ACT_ALLOW, "sigaltstack gettid pipe pipe2 sched_yield rt_sigprocmask");
    /* The leak check stops the process from a tracer of its own, and reads /proc. */
    filter_add(filter, SCMP_ACT_ALLOW,
               "ptrace wait4 prctl getppid rt_sigaction getdents getdents64 readlink readlinkat");
    filter_add_if(filter, SCMP_ACT_ALLOW, "clone", 0, CLONE_UNTRACED, CLONE_UNTRACED);
    filter_add_if(filter, SCMP_ACT_ALLOW, "open", 1, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY);
#endif
    filter_print(filter, "edge_filter");
    return 0;
}
