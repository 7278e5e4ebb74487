/* Lets a file be replaced safely while other programs may be writing it. A program that has the old
 * file open would go on writing to that, and its edit would be lost. A read lease (fcntl(2)) cannot
 * be had while such a program exists, and holds back any that comes later. So: take the lease,
 * check the content, rename the new file into place, and put the old one back if it is wanted.
 *
 * Where the file system or the file's owner allows no lease, these functions see no writer. They
 * use only libc, since postern-init calls them too. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>

typedef enum {
    LEASE_UNAVAILABLE,
    LEASE_BUSY, /* some program has the file open for writing */
    LEASE_HELD, /* until the descriptor is closed */
} Lease;

/* `fd` is open for reading only. */
static inline Lease file_lease_take(int fd)
{
    /* The kernel signals the holder, by default with SIGIO, which would end it. */
    if (fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
        return LEASE_HELD;
    return errno == EAGAIN ? LEASE_BUSY : LEASE_UNAVAILABLE;
}

/* Whether a program is waiting to open the file for writing. */
static inline bool file_lease_is_wanted(int fd, Lease lease)
{
    return lease == LEASE_HELD && fcntl(fd, F_GETLEASE) != F_RDLCK;
}
