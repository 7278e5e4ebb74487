/* The transport carries frames: a Frame header, and `len` bytes. Each descriptor is a Stream with
 * an id, which FRAME_OFFER or FRAME_FORWARD announces.
 *
 * Flow control: an end reads from a descriptor only while less than STREAM_WINDOW of its data is
 * unacknowledged. The receiver acknowledges data with FRAME_WRITTEN once it has written it to the
 * twin, and a sender that overruns the window ends the link.
 *
 * Order: streams are independent, but "the command has ended" on a packet socket must not arrive
 * before the command's last output on a pipe. So before the guest forwards a packet, it sets a
 * barrier on the pipes and terminals that were passed over that socket, and holds the packet until
 * their pending data is acknowledged. link_flush() sets a barrier on all streams but
 * connections. */
#include "isolation/link/link.h"

#include "base/fd.h"
#include "isolation/link/stream.h"

#include <fcntl.h>

typedef enum {
    FRAME_OFFER,   /* a new stream, whose twin goes with the next FRAME_DATA or FRAME_MESSAGE */
    FRAME_FORWARD, /* a new stream, to be dialled */
    FRAME_MESSAGE,
    FRAME_DATA,
    FRAME_WRITTEN,
    FRAME_END,    /* no more data will come; `value` says whether that was a reset */
    FRAME_REFUSE, /* no more data can be written */
} FrameType;

/* Both ends have one architecture. `len` bytes follow. */
typedef struct {
    uint32_t type;
    uint32_t stream; /* for FRAME_MESSAGE, the word */
    uint32_t len;
    uint32_t parent;
    uint64_t value;
} Frame;

enum {
    /* More than a pipe or a terminal holds. Beyond it, a barrier waits for no steady writer. */
    FLUSH_MAX = 2 << 20,
    READS_A_STEP = 64,
};

struct Link {
    int transport;
    LinkSide side;
    LinkOwner owner;
    GHashTable *streams;
    uint32_t last_id; /* the host's are even, and the guest's odd */
    int offered;
    GString *in;
    GString *out;
};

Link *link_new(int transport, LinkSide side, LinkOwner owner)
{
    fcntl(transport, F_SETFL, O_NONBLOCK);
    Link *link = g_new(Link, 1);
    *link = (Link){.transport = transport,
                   .side = side,
                   .owner = owner,
                   .streams = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, stream_free),
                   .last_id = side,
                   .offered = -1,
                   .in = g_string_new(NULL),
                   .out = g_string_new(NULL)};
    return link;
}

void link_free(Link *link)
{
    g_hash_table_unref(link->streams);
    close_fd(&link->offered);
    close_fd(&link->transport);
    g_string_free(link->in, TRUE);
    g_string_free(link->out, TRUE);
    g_free(link);
}

static void put(Link *link, Frame frame, const char *bytes)
{
    g_string_append_len(link->out, (const char *)&frame, sizeof frame);
    g_string_append_len(link->out, bytes, frame.len);
}

static Stream *add(Link *link, Stream *stream, uint32_t parent)
{
    stream->parent = parent;
    g_hash_table_replace(link->streams, &stream->id, stream);
    return stream;
}

/* Has the far end make a twin of `given`, which goes with the next frame. A descriptor that cannot
 * have a twin is closed, and that frame then arrives without one. */
static void offer(Link *link, int given, uint32_t parent)
{
    AUTO_CLOSE int fd = given;
    StreamKind kind = stream_kind_of(fd);
    g_autoptr(GString) file = kind == STREAM_FILE ? fd_read_all(fd, LINK_FILE_MAX, NULL) : NULL;
    if (file) {
        put(link, (Frame){FRAME_OFFER, .len = (uint32_t)file->len, .value = kind}, file->str);
    } else if (kind < STREAM_FILE) {
        add(link, stream_new(link->last_id += 2, kind, take_fd(&fd)), parent);
        put(link, (Frame){FRAME_OFFER, link->last_id, .parent = parent, .value = kind}, NULL);
    }
}

void link_send(Link *link, uint32_t type, uint64_t value, int fd)
{
    offer(link, fd, 0);
    put(link, (Frame){FRAME_MESSAGE, type, .value = value}, NULL);
}

void link_forward(Link *link, uint64_t place, int fd)
{
    add(link, stream_new(link->last_id += 2, stream_kind_of(fd), fd), 0);
    put(link, (Frame){FRAME_FORWARD, link->last_id, .value = place}, NULL);
}

static void refuse(Link *link, Stream *stream)
{
    if (stream->writes)
        put(link, (Frame){FRAME_REFUSE, stream->id}, NULL);
    stream_stop_writing(stream);
}

static void end_reading(Link *link, Stream *stream, bool was_reset)
{
    if (stream->reads)
        put(link, (Frame){FRAME_END, stream->id, .value = was_reset}, NULL);
    stream->reads = false;
    stream->flush_to = MIN(stream->flush_to, stream->sent);
    /* Only a stream socket can be half closed. */
    if (was_reset || stream->kind != STREAM_SOCKET)
        refuse(link, stream);
}

static void deliver(Link *link, Stream *stream)
{
    uint32_t done = 0;
    bool is_open = stream_write(stream, &done);
    if (done)
        put(link, (Frame){FRAME_WRITTEN, stream->id, .value = done}, NULL);
    if (is_open && stream->writes && stream->is_ending && stream->queued == 0)
        stream_stop_writing(stream);
    else if (!is_open || stream->is_cut)
        refuse(link, stream);
}

static bool has_room(const Stream *stream)
{
    return stream->reads &&
           stream->sent - stream->written + stream_cost(STREAM_READ_MAX) <= STREAM_WINDOW;
}

/* One read. False if there is no more for now. */
static bool collect(Link *link, Stream *stream)
{
    static char bytes[STREAM_READ_MAX];
    int fd = -1;
    ssize_t len = stream_read(stream, bytes, &fd);
    if (len > 0) {
        offer(link, fd, stream->id);
        put(link, (Frame){FRAME_DATA, stream->id, (uint32_t)len}, bytes);
        stream->sent += stream_cost((size_t)len);
    } else if (len < 0 && errno == EAGAIN) {
        stream->flush_to = MIN(stream->flush_to, stream->sent);
    } else {
        end_reading(link, stream, (len < 0 || stream->was_reset) && stream->kind == STREAM_SOCKET);
    }
    return len > 0;
}

/* Whether a barrier applies to `stream`. The barrier of a packet socket (`session`) covers the
 * output that was passed over it; with no `session`, the barrier covers all but connections. */
static bool is_behind(const Stream *stream, const Stream *session)
{
    return session ? stream->parent == session->id &&
                         (stream->kind == STREAM_SOURCE || stream->kind == STREAM_MASTER)
                   : stream->kind != STREAM_SOCKET;
}

static void set_barrier(const Link *link, const Stream *session)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, link->streams);
    for (Stream *stream; g_hash_table_iter_next(&each, NULL, (void **)&stream);)
        if (is_behind(stream, session))
            stream->flush_to = stream->sent + (stream->reads ? FLUSH_MAX : 0);
}

static bool has_lifted(const Link *link, const Stream *session)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, link->streams);
    for (Stream *stream; g_hash_table_iter_next(&each, NULL, (void **)&stream);)
        if (is_behind(stream, session) && stream->written < stream->flush_to)
            return false;
    return true;
}

void link_flush(Link *link)
{
    set_barrier(link, NULL);
}

bool link_is_flushed(const Link *link)
{
    return has_lifted(link, NULL);
}

static void accept_stream(Link *link, const Frame *frame)
{
    Stream *stream = NULL;
    if (g_hash_table_size(link->streams) < LINK_STREAMS_MAX && frame->type == FRAME_OFFER) {
        stream = stream_new_twin(frame->stream, (StreamKind)frame->value, &link->offered);
    } else if (g_hash_table_size(link->streams) < LINK_STREAMS_MAX && link->owner.dial) {
        int fd = link->owner.dial(link->owner.data, frame->value);
        stream = fd < 0 ? NULL : stream_new(frame->stream, stream_kind_of(fd), fd);
    }
    if (stream) {
        add(link, stream, frame->parent);
    } else {
        put(link, (Frame){FRAME_END, frame->stream, .value = true}, NULL);
        put(link, (Frame){FRAME_REFUSE, frame->stream}, NULL);
    }
}

/* False if the frame breaks the protocol. A frame for a stream that is gone is no fault: it was on
 * its way when the stream ended. */
static bool handle_frame(Link *link, const Frame *frame, Span body)
{
    AUTO_CLOSE int offered = take_fd(&link->offered);
    Stream *stream = g_hash_table_lookup(link->streams, &frame->stream);
    switch (frame->type) {
    case FRAME_OFFER:
    case FRAME_FORWARD:
        if (frame->type == FRAME_OFFER && frame->value == STREAM_FILE)
            return link->side == LINK_GUEST && (link->offered = fd_from_bytes(body, NULL)) >= 0;
        if (stream || frame->stream % 2 == link->side)
            return false;
        accept_stream(link, frame);
        return true;
    case FRAME_MESSAGE:
        link->owner.on_message(link->owner.data, frame->stream, frame->value, take_fd(&offered));
        return true;
    case FRAME_DATA:
        if (!stream || !stream->writes)
            return true;
        if (body.len == 0 || stream->queued + stream_cost(body.len) > STREAM_WINDOW)
            return false;
        stream_enqueue(stream, body, take_fd(&offered));
        deliver(link, stream);
        return true;
    case FRAME_WRITTEN:
        if (stream)
            stream->written += MIN(frame->value, stream->sent - stream->written);
        return true;
    case FRAME_END:
        if (stream) {
            stream->is_ending = true;
            stream->is_cut = frame->value;
            deliver(link, stream);
        }
        return true;
    case FRAME_REFUSE:
        if (stream) {
            stream->reads = false;
            stream->flush_to = stream->written = stream->sent;
        }
        return true;
    default:
        return false;
    }
}

static bool handle_frames(Link *link, GError **error)
{
    Span rest = span_of_string(link->in);
    for (Frame frame; rest.len >= sizeof frame;) {
        memcpy(&frame, rest.data, sizeof frame);
        if (frame.len > (link->side == LINK_GUEST ? LINK_FILE_MAX : STREAM_READ_MAX))
            return fail(error, "the link between the host and gVisor or the VM was cut, because a "
                               "message on it was too long");
        if (rest.len - sizeof frame < frame.len)
            break;
        if (!handle_frame(link, &frame, (Span){rest.data + sizeof frame, frame.len}))
            return fail(error, "the link between the host and gVisor or the VM was cut, because a "
                               "message on it was not valid");
        rest = span_skip(rest, sizeof frame + frame.len);
    }
    g_string_erase(link->in, 0, (gssize)(link->in->len - rest.len));
    return true;
}

static bool receive(Link *link, GError **error)
{
    static char bytes[STREAM_READ_MAX];
    for (int turn = 0; turn < READS_A_STEP; turn++) {
        ssize_t len = read(link->transport, bytes, sizeof bytes);
        if (len <= 0)
            return (len < 0 && errno == EAGAIN) ||
                   fail(error, "the link between the host and gVisor or the VM was closed");
        g_string_append_len(link->in, bytes, len);
        if (!handle_frames(link, error))
            return false;
    }
    return true;
}

static void transmit(Link *link)
{
    size_t at = 0;
    for (ssize_t len; at < link->out->len &&
                      (len = write(link->transport, link->out->str + at, link->out->len - at)) > 0;)
        at += (size_t)len;
    g_string_erase(link->out, 0, (gssize)at);
}

/* A packet that says that a command has ended must not overtake the command's output. */
static void take_packet(Link *link, Stream *stream, bool is_ready)
{
    if (link->side == LINK_GUEST && is_ready && !stream->is_held)
        set_barrier(link, stream);
    stream->is_held |= is_ready;
    if (stream->is_held && has_room(stream) && has_lifted(link, stream)) {
        stream->is_held = false;
        collect(link, stream);
    }
}

static void handle_events(Link *link, Stream *stream, short events)
{
    if (stream->queued > 0 && events)
        deliver(link, stream);
    if (stream->kind == STREAM_SINK && events & (POLLERR | POLLHUP))
        refuse(link, stream);
    bool is_ready = has_room(stream) && (events & ~POLLOUT || stream->sent < stream->flush_to);
    if (stream->kind == STREAM_PACKETS)
        take_packet(link, stream, is_ready);
    else if (is_ready)
        collect(link, stream);
    else if (stream->kind == STREAM_SOCKET && events & POLLERR)
        end_reading(link, stream, true);
    stream->has_hung_up |= (events & POLLHUP) != 0;
}

static gboolean is_finished(void *id G_GNUC_UNUSED, void *data, void *unused G_GNUC_UNUSED)
{
    const Stream *stream = data;
    /* A closed stream stays until its data is acknowledged, because a barrier may wait for that. */
    return !stream->reads && !stream->writes && stream->written == stream->sent;
}

/* Sets *timeout_ms to 0 if the stream has work that no event will announce. */
static struct pollfd wait_for(const Link *link, const Stream *stream, int *timeout_ms)
{
    bool wants_more = has_room(stream) && !stream->is_held;
    if ((wants_more && stream->sent < stream->flush_to) ||
        (stream->is_held && has_room(stream) && has_lifted(link, stream)))
        *timeout_ms = 0;
    short events = (short)((wants_more ? POLLIN : 0) | (stream->queued > 0 ? POLLOUT : 0));
    /* The end of a pipe's reader, or the reset of a connection that is stalled. */
    bool awaits_error = stream->kind == STREAM_SINK ? stream->writes
                                                    : stream->kind == STREAM_SOCKET &&
                                                          stream->reads && !stream->has_hung_up;
    return (struct pollfd){events || awaits_error ? stream->fd : -1, events};
}

bool link_step(Link *link, struct pollfd *others, size_t other_count, int timeout_ms,
               GError **error)
{
    transmit(link);
    g_hash_table_foreach_remove(link->streams, is_finished, NULL);
    g_autoptr(GPtrArray) streams = g_ptr_array_new();
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    GHashTableIter each;
    g_hash_table_iter_init(&each, link->streams);
    for (Stream *stream; g_hash_table_iter_next(&each, NULL, (void **)&stream);) {
        struct pollfd wait = wait_for(link, stream, &timeout_ms);
        g_array_append_val(waits, wait);
        g_ptr_array_add(streams, stream);
    }
    /* A guest that sends and does not read would otherwise grow our answers without end. */
    bool is_choked = link->side == LINK_HOST && link->out->len > (size_t)4 * LINK_FILE_MAX;
    struct pollfd own = {link->transport,
                         (short)((is_choked ? 0 : POLLIN) | (link->out->len > 0 ? POLLOUT : 0))};
    g_array_append_val(waits, own);
    g_array_append_vals(waits, others, (guint)other_count);
    struct pollfd *events = &g_array_index(waits, struct pollfd, 0);
    if (poll(events, waits->len, timeout_ms) < 0 && errno != EINTR)
        return fail_errno(error, "cannot poll the link between the host and the guest");
    for (size_t i = 0; i < other_count; i++)
        others[i] = events[streams->len + 1 + i];

    /* A terminal's modes must not be overtaken by the start of the command. */
    for (guint i = 0; i < streams->len; i++)
        for (Stream *stream = streams->pdata[i];
             stream->kind == STREAM_TERMINAL_PROXY && has_room(stream) && collect(link, stream);)
            continue;
    for (guint i = 0; i < streams->len; i++)
        handle_events(link, streams->pdata[i], events[i].revents);
    return !(events[streams->len].revents & ~POLLOUT) || receive(link, error);
}
