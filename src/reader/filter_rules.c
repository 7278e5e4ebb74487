/* A build-time program that prints postern-reader's seccomp filter as C. The filter lets the helper
 * manage its memory and write its answer to stdout, and little else. */
#include "sandbox/confine/filter_compile.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
    scmp_filter_ctx filter = filter_begin(SCMP_ACT_ERRNO(EPERM));
    filter_add(filter, SCMP_ACT_ALLOW,
               "brk munmap mremap madvise futex getrandom getpid clock_gettime gettimeofday "
               "rt_sigreturn exit exit_group");
    filter_add_if(filter, SCMP_ACT_ALLOW, "mmap", 2, PROT_EXEC, 0);
    filter_add_if(filter, SCMP_ACT_ALLOW, "write", 0, UINT32_MAX, STDOUT_FILENO);
#ifdef POSTERN_SANITIZED
    filter_add(filter, SCMP_ACT_ALLOW, "sigaltstack gettid mprotect sched_yield rt_sigprocmask");
#endif
    filter_print(filter, "reader_filter");
    return 0;
}
