#include "isolation/link/stream.h"

#include "base/channel.h"
#include "base/fd.h"
#include "sandbox/terminal.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>

typedef struct {
    int fd;
    size_t len;
    size_t at;
    char bytes[];
} Chunk;

static void chunk_free(void *data)
{
    close_fd(&((Chunk *)data)->fd);
    g_free(data);
}

StreamKind stream_kind_of(int fd)
{
    struct stat info;
    int type = 0;
    if (fstat(fd, &info) < 0)
        return STREAM_KIND_COUNT;
    if (S_ISFIFO(info.st_mode))
        return (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY ? STREAM_SOURCE : STREAM_SINK;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0)
        return type == SOCK_STREAM ? STREAM_SOCKET : STREAM_PACKETS;
    return S_ISREG(info.st_mode) ? STREAM_FILE : isatty(fd) ? STREAM_MASTER : STREAM_KIND_COUNT;
}

Stream *stream_new(uint32_t id, StreamKind kind, int fd)
{
    fcntl(fd, F_SETFL, O_NONBLOCK);
    if (kind == STREAM_SOCKET)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){.id = id,
                       .kind = kind,
                       .fd = fd,
                       .reads = kind != STREAM_SINK,
                       .writes = kind != STREAM_SOURCE};
    return stream;
}

void stream_free(void *data)
{
    Stream *stream = data;
    if (stream->is_cut)
        setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0},
                   sizeof(struct linger));
    g_queue_clear_full(&stream->queue, chunk_free);
    close(stream->fd);
    g_free(stream);
}

Stream *stream_new_twin(uint32_t id, StreamKind kind, int *far)
{
    static const StreamKind twins[] = {STREAM_SOCKET, STREAM_PACKETS, STREAM_SINK, STREAM_SOURCE,
                                       STREAM_TERMINAL_PROXY};
    int ends[2];
    int type = kind == STREAM_SOCKET ? SOCK_STREAM : SOCK_SEQPACKET;
    if (kind >= G_N_ELEMENTS(twins) ||
        (kind == STREAM_SOURCE || kind == STREAM_SINK
             ? pipe2(ends, O_CLOEXEC)
             : socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends)) < 0)
        return NULL;
    *far = ends[kind != STREAM_SOURCE];
    /* Whoever gets a pipe may want to open it again, as /dev/stdout. */
    fchmod(*far, 0666);
    return stream_new(id, twins[kind], ends[kind == STREAM_SOURCE]);
}

ssize_t stream_read(const Stream *stream, char bytes[STREAM_READ_MAX], int *fd)
{
    *fd = -1;
    return stream->kind == STREAM_PACKETS ? channel_read(stream->fd, bytes, STREAM_READ_MAX, fd)
                                          : read(stream->fd, bytes, STREAM_READ_MAX);
}

void stream_enqueue(Stream *stream, Span bytes, int fd)
{
    Chunk *chunk = g_malloc(sizeof *chunk + bytes.len);
    *chunk = (Chunk){fd, bytes.len, 0};
    memcpy(chunk->bytes, bytes.data, bytes.len);
    g_queue_push_tail(&stream->queue, chunk);
    stream->queued += stream_cost(bytes.len);
}

/* False with errno on failure. */
static bool write_some(const Stream *stream, Chunk *chunk)
{
    Span rest = span_skip((Span){chunk->bytes, chunk->len}, chunk->at);
    if (stream->kind == STREAM_MASTER && chunk->at == 0)
        rest = terminal_handle_packet(stream->fd, rest);
    chunk->at = chunk->len - rest.len;
    ssize_t len = rest.len == 0                    ? 0
                  : stream->kind == STREAM_PACKETS ? channel_write(stream->fd, rest, chunk->fd)
                                                   : write(stream->fd, rest.data, rest.len);
    chunk->at += (size_t)MAX(len, 0);
    return len >= 0;
}

bool stream_write(Stream *stream, uint32_t *done)
{
    for (Chunk *chunk; (chunk = g_queue_peek_head(&stream->queue));) {
        if (!write_some(stream, chunk)) {
            stream->was_reset |= fd_write_took_reset(errno);
            return errno == EAGAIN;
        }
        if (chunk->at < chunk->len)
            continue;
        *done += (uint32_t)stream_cost(chunk->len);
        stream->queued -= stream_cost(chunk->len);
        chunk_free(g_queue_pop_head(&stream->queue));
    }
    return true;
}

void stream_stop_writing(Stream *stream)
{
    g_queue_clear_full(&stream->queue, chunk_free);
    stream->queued = 0;
    stream->writes = false;
    if (stream->kind == STREAM_SOCKET && !stream->is_cut)
        shutdown(stream->fd, SHUT_WR);
}
