#include "reader/client.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "reader/protocol.h"

static int write_request(RegistriesMode mode, const ReaderFile *files, size_t count, GError **error)
{
    ReaderHeader header = {mode};
    AUTO_CLOSE int fd = fd_from_bytes((Span){(char *)&header, sizeof header}, error);
    if (fd < 0)
        return -1;
    lseek(fd, 0, SEEK_END);
    for (const ReaderFile *file = files; file < files + count; file++) {
        ReaderEntry entry = {strlen(file->path) + 1, file->contents.len};
        Span stored = {file->contents.data, reader_stored_len(file->contents.len)};
        if (!fd_write_all(fd, (Span){(char *)&entry, sizeof entry}, error) ||
            !fd_write_all(fd, (Span){file->path, entry.path_size}, error) ||
            !fd_write_all(fd, stored, error))
            return -1;
    }
    return take_fd(&fd);
}

static json_t *ask(int request_fd, GError **error)
{
    g_autofree char *program = spawn_helper_path("postern-reader", error);
    AUTO_CLOSE int answer_fd = program ? fd_from_bytes(span_of(""), error) : -1;
    if (answer_fd < 0)
        return NULL;
    Spawn spawn = {.argv = (const char *const[]){program, NULL},
                   .fds = (const int[]){request_fd, answer_fd},
                   .fd_count = 2};
    pid_t pid = spawn_start(&spawn, error);
    if (pid < 0)
        return NULL;
    int status = spawn_wait(pid);
    if (status != 0) {
        error_set_exit(error, "the lockfile reader", status);
        return NULL;
    }
    lseek(answer_fd, 0, SEEK_SET);
    g_autoptr(GString) text = fd_read_all(answer_fd, READER_OUTPUT_BYTES_MAX, error);
    return text ? json_parse(span_of_string(text), error) : NULL;
}

bool reader_read(Registries *registries, const ReaderFile *files, size_t count, GError **error)
{
    AUTO_CLOSE int request_fd = write_request(registries_mode(registries), files, count, error);
    g_autoptr(json_t) answer = request_fd < 0 ? NULL : ask(request_fd, error);
    const char *cause = json_get_string(answer, "error");
    if (cause)
        error_set(error, "%s", cause);
    return (answer && !cause && registries_import(registries, answer, error)) ||
           fail_prefix(error, "cannot read the lockfiles (to run without package registries, use "
                              "`--registries none`): ");
}
