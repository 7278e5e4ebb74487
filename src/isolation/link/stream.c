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
} Parcel;

static void parcel_free(void *data)
{
    close_fd(&((Parcel *)data)->fd);
    g_free(data);
}

LaneKind lane_kind_of(int fd)
{
    struct stat info;
    int type = 0;
    if (fstat(fd, &info) < 0)
        return LANE_KIND_COUNT;
    if (S_ISFIFO(info.st_mode))
        return (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY ? LANE_SOURCE : LANE_SINK;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0)
        return type == SOCK_STREAM ? LANE_STREAM : LANE_PACKETS;
    return S_ISREG(info.st_mode) ? LANE_FILE : isatty(fd) ? LANE_MASTER : LANE_KIND_COUNT;
}

Lane *lane_new(uint32_t id, LaneKind kind, int fd)
{
    fcntl(fd, F_SETFL, O_NONBLOCK);
    if (kind == LANE_STREAM)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    Lane *lane = g_new(Lane, 1);
    *lane = (Lane){.id = id,
                   .kind = kind,
                   .fd = fd,
                   .reads = kind != LANE_SINK,
                   .writes = kind != LANE_SOURCE};
    return lane;
}

void lane_free(void *data)
{
    Lane *lane = data;
    if (lane->is_cut)
        setsockopt(lane->fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    g_queue_clear_full(&lane->queue, parcel_free);
    close(lane->fd);
    g_free(lane);
}

Lane *lane_new_twin(uint32_t id, LaneKind kind, int *far)
{
    static const LaneKind twins[] = {LANE_STREAM, LANE_PACKETS, LANE_SINK, LANE_SOURCE, LANE_KEYS};
    int ends[2];
    int type = kind == LANE_STREAM ? SOCK_STREAM : SOCK_SEQPACKET;
    if (kind >= G_N_ELEMENTS(twins) ||
        (kind == LANE_SOURCE || kind == LANE_SINK
             ? pipe2(ends, O_CLOEXEC)
             : socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends)) < 0)
        return NULL;
    *far = ends[kind != LANE_SOURCE];
    /* Whoever gets a pipe may want to open it again, as /dev/stdout. */
    fchmod(*far, 0666);
    return lane_new(id, twins[kind], ends[kind == LANE_SOURCE]);
}

ssize_t lane_read(const Lane *lane, char bytes[LANE_READ_MAX], int *fd)
{
    *fd = -1;
    return lane->kind == LANE_PACKETS ? channel_read(lane->fd, bytes, LANE_READ_MAX, fd)
                                      : read(lane->fd, bytes, LANE_READ_MAX);
}

void lane_enqueue(Lane *lane, Span bytes, int fd)
{
    Parcel *parcel = g_malloc(sizeof *parcel + bytes.len);
    *parcel = (Parcel){fd, bytes.len, 0};
    memcpy(parcel->bytes, bytes.data, bytes.len);
    g_queue_push_tail(&lane->queue, parcel);
    lane->queued += lane_cost(bytes.len);
}

/* False with errno on failure. */
static bool write_some(const Lane *lane, Parcel *parcel)
{
    Span rest = span_skip((Span){parcel->bytes, parcel->len}, parcel->at);
    if (lane->kind == LANE_MASTER && parcel->at == 0)
        rest = terminal_obey(lane->fd, rest);
    parcel->at = parcel->len - rest.len;
    ssize_t len = rest.len == 0                ? 0
                  : lane->kind == LANE_PACKETS ? channel_write(lane->fd, rest, parcel->fd)
                                               : write(lane->fd, rest.data, rest.len);
    parcel->at += (size_t)MAX(len, 0);
    return len >= 0;
}

bool lane_write(Lane *lane, uint32_t *done)
{
    for (Parcel *parcel; (parcel = g_queue_peek_head(&lane->queue));) {
        if (!write_some(lane, parcel)) {
            lane->was_reset |= fd_write_took_reset(errno);
            return errno == EAGAIN;
        }
        if (parcel->at < parcel->len)
            continue;
        *done += (uint32_t)lane_cost(parcel->len);
        lane->queued -= lane_cost(parcel->len);
        parcel_free(g_queue_pop_head(&lane->queue));
    }
    return true;
}

void lane_stop_writing(Lane *lane)
{
    g_queue_clear_full(&lane->queue, parcel_free);
    lane->queued = 0;
    lane->writes = false;
    if (lane->kind == LANE_STREAM && !lane->is_cut)
        shutdown(lane->fd, SHUT_WR);
}
