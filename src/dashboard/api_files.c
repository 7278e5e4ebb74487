/* The API's routes that download a local run's output log, network log and patch. */
#include "base/fd.h"
#include "base/file.h"
#include "dashboard/subcommand.h"
#include "state/state.h"

#include <fcntl.h>

enum {
    PIECE_BYTES = 64 * 1024
};

typedef struct {
    int fd;
    off_t at;
    off_t end;
} FileStream;

static StreamStep next_piece(void *data, GString *piece)
{
    FileStream *file = data;
    g_string_set_size(piece, (size_t)MIN(file->end - file->at, PIECE_BYTES));
    if (pread(file->fd, piece->str, piece->len, file->at) != (ssize_t)piece->len)
        return STREAM_BROKEN;
    file->at += (off_t)piece->len;
    return file->at < file->end ? STREAM_MORE : STREAM_END;
}

static void file_stream_free(void *data)
{
    close(((FileStream *)data)->fd);
    g_free(data);
}

/* Replies with the file, up to its present length even if it is still growing. Takes ownership
 * of `fd`. */
static json_t *send_file(Call *call, const char *type, int fd)
{
    FileStream *file = g_new(FileStream, 1);
    *file = (FileStream){fd, 0, MAX(lseek(fd, 0, SEEK_END), 0)};
    call->stream = (Stream){type, next_piece, file_stream_free, file, (uint64_t)file->end};
    return json_object();
}

/* A run that never started has no logs. */
static json_t *send_log(Call *call, const char *name, const char *type, GError **error)
{
    g_autofree char *id = local_find_id(call, error);
    if (!id)
        return NULL;
    g_autofree char *path = state_run_path(local_of(call)->state, id, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        return send_file(call, type, fd);
    return errno == ENOENT ? call_send(call, type, span_of(""))
                           : refuse(error, 409, "cannot open %s: %s", path, g_strerror(errno));
}

static json_t *get_log(Call *call, GError **error)
{
    return send_log(call, RUN_OUTPUT, "application/octet-stream", error);
}

static json_t *get_network(Call *call, GError **error)
{
    return send_log(call, RUN_DECISIONS, "application/jsonl", error);
}

static json_t *get_patch(Call *call, GError **error)
{
    g_autofree char *id = local_find_id(call, error);
    if (!id)
        return NULL;
    AUTO_CLOSE int fd = file_open_nameless(call->server->dir, error);
    if (fd < 0)
        return refuse_as(error, 503);
    return subcommand_run(local_of(call), (const char *const[]){"diff", id, NULL}, -1, fd, error)
               ? send_file(call, "application/octet-stream", take_fd(&fd))
               : NULL;
}

const NamedHandler local_files[] = {
    {"get_log", get_log}, {"get_network", get_network}, {"get_patch", get_patch}, {NULL}};
