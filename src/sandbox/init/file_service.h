/* How postern-init replaces files in the run's work tree, for `postern sync`. The writing is done
 * inside the sandbox, so that it has only the run's own rights, works under any kernel, and is seen
 * by the run's file watchers. Like init, this module uses only libc.
 *
 * On a session (exec_service.h), the client sends EXEC_PUT with a file: a FilePut, the path of the
 * work tree and a NUL, the path of the file in it and a NUL, and then the new content. The answer
 * is a packet with an errno value: 0 for success, and EAGAIN if the file is being written or is not
 * the one that the client expects. ESTALE means that the file was replaced, but the run wrote to
 * the old one meanwhile, which is kept as FILE_PUT_OLD_FILE. The client may then send the next. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FILE_PUT_OLD_FILE ".git/postern-old"

enum {
    FILE_PUT_BYTES_MAX = 15 << 20 /* of content, so that a request fits the link to a guest */
};

/* A mode is that of a file or a symlink, whose content is its target; 0 means that there is none.
 */
typedef struct {
    uint32_t old_mode;
    uint32_t new_mode;
    uint64_t old_digest; /* of the content that may be replaced */
} FilePut;

/* FNV-1a. It only has to notice an edit: a run that fakes a match can lose only its own work. */
static inline uint64_t file_put_digest(const char *content, size_t len)
{
    uint64_t digest = 0xcbf29ce484222325;
    for (size_t i = 0; i < len; i++)
        digest = (digest ^ (unsigned char)content[i]) * 0x100000001b3;
    return digest;
}

/* Serves `session`, beginning with the request in the file `request_fd`. Call it in a child of
 * init. */
_Noreturn void file_service_serve(int session, int request_fd);
