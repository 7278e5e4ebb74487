#include "base/fd.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

void fd_raise_limit(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

bool fd_write_all(int fd, Span bytes, GError **error)
{
    while (bytes.len > 0) {
        ssize_t count = write(fd, bytes.data, bytes.len);
        if (count >= 0)
            bytes = span_skip(bytes, (size_t)count);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return fail_errno(error, "cannot write");
    }
    return true;
}

GString *fd_read_all(int fd, size_t limit, GError **error)
{
    g_autoptr(GString) all = g_string_sized_new(4000);
    for (;;) {
        size_t used = all->len;
        size_t room = MAX(all->allocated_len - used - 1, 2048);
        g_string_set_size(all, used + room);
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, all->str + used, room));
        if (count < 0) {
            error_set_errno(error, "cannot read");
            return NULL;
        }
        g_string_truncate(all, used + (size_t)count);
        if (count == 0)
            return g_steal_pointer(&all);
        if (all->len > limit) {
            error_set_as(ERROR_TOO_LARGE, error, "larger than the limit of %zu bytes", limit);
            return NULL;
        }
    }
}

int fd_from_bytes(Span bytes, GError **error)
{
    AUTO_CLOSE int fd = memfd_create("postern", MFD_CLOEXEC);
    if (fd < 0) {
        error_set_errno(error, "cannot make an anonymous file");
        return -1;
    }
    if (!fd_write_all(fd, bytes, error))
        return -1;
    lseek(fd, 0, SEEK_SET);
    return take_fd(&fd);
}

static int open_resolving(int dir_fd, const char *path, int flags, unsigned resolve, GError **error)
{
    struct open_how how = {
        .flags = (unsigned)(flags | O_CLOEXEC),
        .mode = flags & O_CREAT ? 0600 : 0,
        .resolve = resolve | RESOLVE_NO_SYMLINKS,
    };
    int fd = (int)syscall(SYS_openat2, dir_fd, path, &how, sizeof how);
    if (fd < 0)
        error_set_errno(error, "cannot open %s", path);
    return fd;
}

int open_beneath(int dir_fd, const char *path, int flags, GError **error)
{
    return open_resolving(dir_fd, path, flags, RESOLVE_BENEATH, error);
}

int open_in_mount(int dir_fd, const char *path, int flags, GError **error)
{
    return open_resolving(dir_fd, path, flags, RESOLVE_BENEATH | RESOLVE_NO_XDEV, error);
}

bool fd_is_same_file(int a, int b)
{
    struct stat first;
    struct stat second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
