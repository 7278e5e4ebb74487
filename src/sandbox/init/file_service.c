/* The new file is made in the run's .git, where it is no part of the run's change, and is then
 * renamed into place. The old one waits there until it is clear that nobody was writing it. */
#include "sandbox/init/file_service.h"

#include "base/file_lease.h"
#include "sandbox/init/socket_service.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEW_FILE ".git/postern-new"
#define OLD_FILE FILE_PUT_OLD_FILE

enum {
    CLOSE_CHECKS = 200,
    CLOSE_CHECK_US = 5000,
};

typedef struct {
    FilePut header;
    int top;
    int parent;
    char *path;
    const char *name; /* in `parent` */
    const char *content;
    size_t len;
    int old; /* the file that is to be replaced, or -1 */
} Put;

/* Each of the functions below returns false with errno set. */
static bool fail_with(int cause)
{
    errno = cause;
    return false;
}

static bool open_parent(Put *put)
{
    put->parent = dup(put->top);
    char *name = put->path;
    for (char *slash; put->parent >= 0 && (slash = strchr(name, '/')); name = slash + 1) {
        *slash = '\0';
        if (put->header.new_mode)
            mkdirat(put->parent, name, 0755);
        int above = put->parent;
        put->parent = openat(above, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
        close(above);
        *slash = '/';
    }
    put->name = name;
    return put->parent >= 0;
}

static bool is_expected(const Put *put)
{
    static char content[FILE_PUT_BYTES_MAX + 1];
    ssize_t len = put->old < 0 ? readlinkat(put->parent, put->name, content, sizeof content)
                               : pread(put->old, content, sizeof content, 0);
    return len >= 0 && file_put_digest(content, (size_t)len) == put->header.old_digest;
}

static bool write_new_file(const Put *put)
{
    unlinkat(put->top, NEW_FILE, 0);
    if (S_ISLNK(put->header.new_mode)) {
        char *target = strndup(put->content, put->len);
        bool is_made = target && symlinkat(target, put->top, NEW_FILE) == 0;
        free(target);
        return is_made;
    }
    int fd = openat(put->top, NEW_FILE, O_WRONLY | O_CREAT | O_EXCL, 0600);
    ssize_t written = fd < 0 ? -1 : write(fd, put->content, put->len);
    bool is_whole = written >= 0 && ((size_t)written == put->len || fail_with(ENOSPC)) &&
                    fchmod(fd, put->header.new_mode & 0777) == 0;
    close(fd);
    return is_whole;
}

static bool is_writing(const char *pid, const char *fd)
{
    char text[2 * NAME_MAX + 32];
    (void)snprintf(text, sizeof text, "/proc/%s/fdinfo/%s", pid, fd);
    int info = open(text, O_RDONLY);
    ssize_t len = read(info, text, sizeof text - 1);
    close(info);
    text[len < 0 ? 0 : len] = '\0';
    const char *flags = strstr(text, "flags:");
    return flags && (strtol(flags + strlen("flags:"), NULL, 8) & O_ACCMODE) != O_RDONLY;
}

/* Stands in for a lease under gVisor, which has none. */
static bool has_writer(int file)
{
    struct stat ours, theirs;
    DIR *processes = fstat(file, &ours) == 0 ? opendir("/proc") : NULL;
    bool found = false;
    for (struct dirent *process; processes && !found && (process = readdir(processes));) {
        char path[NAME_MAX + 16];
        (void)snprintf(path, sizeof path, "/proc/%s/fd", process->d_name);
        DIR *fds = opendir(path);
        for (struct dirent *fd; fds && !found && (fd = readdir(fds));)
            found = fstatat(dirfd(fds), fd->d_name, &theirs, 0) == 0 &&
                    theirs.st_ino == ours.st_ino && theirs.st_dev == ours.st_dev &&
                    is_writing(process->d_name, fd->d_name);
        if (fds)
            closedir(fds);
    }
    if (processes)
        closedir(processes);
    return found;
}

/* With no lease, a writer is not held back, and may have gone on to the new file. So the old one
 * can be put back only if the writer stays with it. */
static bool is_left_alone(const Put *put, Lease lease)
{
    if (lease == LEASE_HELD)
        return !file_lease_is_wanted(put->old, lease);
    for (int i = 0; put->header.new_mode && i < CLOSE_CHECKS && has_writer(put->old); i++)
        usleep(CLOSE_CHECK_US);
    return !has_writer(put->old) && (put->header.new_mode || is_expected(put));
}

static bool replace_old_file(Put *put)
{
    if (S_ISREG(put->header.old_mode) &&
        (put->old = openat(put->parent, put->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK)) < 0)
        return fail_with(errno == ENOENT ? EAGAIN : errno);
    unlinkat(put->top, OLD_FILE, 0);
    Lease lease = put->old < 0 ? LEASE_UNAVAILABLE : file_lease_take(put->old);
    if (lease == LEASE_BUSY || (lease == LEASE_UNAVAILABLE && has_writer(put->old)) ||
        !is_expected(put))
        return fail_with(EAGAIN);
    if (put->header.new_mode ? linkat(put->parent, put->name, put->top, OLD_FILE, 0) < 0 ||
                                   renameat(put->top, NEW_FILE, put->parent, put->name) < 0
                             : renameat(put->parent, put->name, put->top, OLD_FILE) < 0)
        return false;
    if (put->old < 0 || is_left_alone(put, lease))
        return put->old < 0 || is_expected(put) || fail_with(ESTALE);
    renameat(put->top, OLD_FILE, put->parent, put->name);
    return fail_with(EAGAIN);
}

static bool carry_out(Put *put)
{
    if (!open_parent(put) || (put->header.new_mode && !write_new_file(put)))
        return false;
    if (!put->header.old_mode)
        return linkat(put->top, NEW_FILE, put->parent, put->name, 0) == 0;
    if (!replace_old_file(put))
        return false;
    for (char *slash; !put->header.new_mode && (slash = strrchr(put->path, '/'));) {
        *slash = '\0';
        unlinkat(put->top, put->path, AT_REMOVEDIR);
    }
    return true;
}

/* The request comes from outside the sandbox, and is well formed. Returns an errno value. */
static int answer(int request_fd)
{
    size_t size = (size_t)lseek(request_fd, 0, SEEK_END);
    char *request = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, request_fd, 0);
    if (request == MAP_FAILED)
        return errno;
    const char *top = request + sizeof(FilePut);
    Put put = {.top = open(top, O_RDONLY | O_DIRECTORY), .parent = -1, .old = -1};
    memcpy(&put.header, request, sizeof put.header);
    put.path = strchr(top, '\0') + 1;
    put.content = strchr(put.path, '\0') + 1;
    put.len = (size_t)(request + size - put.content);
    int cause = put.top >= 0 && carry_out(&put) ? 0 : errno;
    close(put.old);
    unlinkat(put.top, NEW_FILE, 0);
    if (cause != ESTALE)
        unlinkat(put.top, OLD_FILE, 0);
    close(put.parent);
    close(put.top);
    munmap(request, size);
    return cause;
}

void file_service_serve(int session, int request_fd)
{
    /* Otherwise the reader of the command's output would wait for this process too. */
    for (int number = 0; number < 3; number++)
        if (number != request_fd && number != session)
            close(number);
    for (bool has_more = true; has_more;
         has_more = socket_service_receive(session, &(char){0}, &request_fd)) {
        socket_service_send(session, (char)answer(request_fd), -1);
        close(request_fd);
    }
    _exit(0);
}
