/* A build-time program that prints postern-relay's seccomp filter. The filter allows memory
 * allocation, and I/O on the sockets that the relay is given. */
#include "sandbox/confine/filter_compile.h"

#include <errno.h>
#include <sys/mman.h>

int main(void)
{
    scmp_filter_ctx filter = filter_begin(SCMP_ACT_ERRNO(EPERM));
    filter_add(filter, SCMP_ACT_ALLOW,
               "brk munmap mremap madvise futex clock_gettime restart_syscall exit exit_group "
               "poll ppoll recvfrom recvmsg write close");
    filter_add_if(filter, SCMP_ACT_ALLOW, "mmap", 2, PROT_EXEC, 0);
    /* sendto is allowed only with no destination address. */
    filter_add_if(filter, SCMP_ACT_ALLOW, "sendto", 5, UINT32_MAX, 0);
#ifdef POSTERN_SANITIZED
    filter_add(filter, SCMP_ACT_ALLOW,
               "sigaltstack gettid getpid mprotect sched_yield rt_sigprocmask");
#endif
    filter_print(filter, "relay_filter");
    return 0;
}
