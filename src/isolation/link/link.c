#include "isolation/link/link.h"

#include "base/fd.h"
#include "isolation/link/stream.h"

#include <fcntl.h>

typedef enum {
    FRAME_OFFER,   /* a new lane, whose twin goes with the next FRAME_DATA or FRAME_WORD */
    FRAME_FORWARD, /* a new lane, to be dialled */
    FRAME_WORD,
    FRAME_DATA,
    FRAME_WRITTEN,
    FRAME_END,    /* no more data will come; `value` says whether that was a reset */
    FRAME_REFUSE, /* no more data can be written */
} FrameType;

/* Both ends have one architecture. `len` bytes follow. */
typedef struct {
    uint32_t type;
    uint32_t lane; /* for FRAME_WORD, the word */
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
    int stream;
    LinkSide side;
    LinkOwner owner;
    GHashTable *lanes;
    uint32_t last_id; /* the host's are even, and the guest's odd */
    int offered;
    GString *in;
    GString *out;
};

Link *link_new(int stream, LinkSide side, LinkOwner owner)
{
    fcntl(stream, F_SETFL, O_NONBLOCK);
    Link *link = g_new(Link, 1);
    *link = (Link){.stream = stream,
                   .side = side,
                   .owner = owner,
                   .lanes = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, lane_free),
                   .last_id = side,
                   .offered = -1,
                   .in = g_string_new(NULL),
                   .out = g_string_new(NULL)};
    return link;
}

void link_free(Link *link)
{
    g_hash_table_unref(link->lanes);
    close_fd(&link->offered);
    close_fd(&link->stream);
    g_string_free(link->in, TRUE);
    g_string_free(link->out, TRUE);
    g_free(link);
}

static void put(Link *link, Frame frame, const char *bytes)
{
    g_string_append_len(link->out, (const char *)&frame, sizeof frame);
    g_string_append_len(link->out, bytes, frame.len);
}

static Lane *add(Link *link, Lane *lane, uint32_t parent)
{
    lane->parent = parent;
    g_hash_table_replace(link->lanes, &lane->id, lane);
    return lane;
}

/* One that cannot have a twin is closed, and what it would have gone with goes alone. */
static void offer(Link *link, int given, uint32_t parent)
{
    AUTO_CLOSE int fd = given;
    LaneKind kind = lane_kind_of(fd);
    g_autoptr(GString) file = kind == LANE_FILE ? fd_read_all(fd, LINK_FILE_MAX, NULL) : NULL;
    if (file) {
        put(link, (Frame){FRAME_OFFER, .len = (uint32_t)file->len, .value = kind}, file->str);
    } else if (kind < LANE_FILE) {
        add(link, lane_new(link->last_id += 2, kind, take_fd(&fd)), parent);
        put(link, (Frame){FRAME_OFFER, link->last_id, .parent = parent, .value = kind}, NULL);
    }
}

void link_tell(Link *link, uint32_t word, uint64_t value, int fd)
{
    offer(link, fd, 0);
    put(link, (Frame){FRAME_WORD, word, .value = value}, NULL);
}

void link_forward(Link *link, uint64_t place, int fd)
{
    add(link, lane_new(link->last_id += 2, lane_kind_of(fd), fd), 0);
    put(link, (Frame){FRAME_FORWARD, link->last_id, .value = place}, NULL);
}

static void refuse(Link *link, Lane *lane)
{
    if (lane->writes)
        put(link, (Frame){FRAME_REFUSE, lane->id}, NULL);
    lane_stop_writing(lane);
}

static void end_reading(Link *link, Lane *lane, bool was_reset)
{
    if (lane->reads)
        put(link, (Frame){FRAME_END, lane->id, .value = was_reset}, NULL);
    lane->reads = false;
    lane->flush_to = MIN(lane->flush_to, lane->sent);
    /* Only a stream can be half closed. */
    if (was_reset || lane->kind != LANE_STREAM)
        refuse(link, lane);
}

static void deliver(Link *link, Lane *lane)
{
    uint32_t done = 0;
    bool is_open = lane_write(lane, &done);
    if (done)
        put(link, (Frame){FRAME_WRITTEN, lane->id, .value = done}, NULL);
    if (is_open && lane->writes && lane->is_ending && lane->queued == 0)
        lane_stop_writing(lane);
    else if (!is_open || lane->is_cut)
        refuse(link, lane);
}

static bool has_room(const Lane *lane)
{
    return lane->reads && lane->sent - lane->written + lane_cost(LANE_READ_MAX) <= LANE_WINDOW;
}

/* One read. False if there is no more for now. */
static bool collect(Link *link, Lane *lane)
{
    static char bytes[LANE_READ_MAX];
    int fd = -1;
    ssize_t len = lane_read(lane, bytes, &fd);
    if (len > 0) {
        offer(link, fd, lane->id);
        put(link, (Frame){FRAME_DATA, lane->id, (uint32_t)len}, bytes);
        lane->sent += lane_cost((size_t)len);
    } else if (len < 0 && errno == EAGAIN) {
        lane->flush_to = MIN(lane->flush_to, lane->sent);
    } else {
        end_reading(link, lane, (len < 0 || lane->was_reset) && lane->kind == LANE_STREAM);
    }
    return len > 0;
}

/* A barrier is for a session's output, or with no session for all but connections. */
static bool is_behind(const Lane *lane, const Lane *session)
{
    return session ? lane->parent == session->id &&
                         (lane->kind == LANE_SOURCE || lane->kind == LANE_MASTER)
                   : lane->kind != LANE_STREAM;
}

static void set_barrier(const Link *link, const Lane *session)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, link->lanes);
    for (Lane *lane; g_hash_table_iter_next(&each, NULL, (void **)&lane);)
        if (is_behind(lane, session))
            lane->flush_to = lane->sent + (lane->reads ? FLUSH_MAX : 0);
}

static bool has_lifted(const Link *link, const Lane *session)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, link->lanes);
    for (Lane *lane; g_hash_table_iter_next(&each, NULL, (void **)&lane);)
        if (is_behind(lane, session) && lane->written < lane->flush_to)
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

static void accept_lane(Link *link, const Frame *frame)
{
    Lane *lane = NULL;
    if (g_hash_table_size(link->lanes) < LINK_LANES_MAX && frame->type == FRAME_OFFER) {
        lane = lane_new_twin(frame->lane, (LaneKind)frame->value, &link->offered);
    } else if (g_hash_table_size(link->lanes) < LINK_LANES_MAX && link->owner.dial) {
        int fd = link->owner.dial(link->owner.data, frame->value);
        lane = fd < 0 ? NULL : lane_new(frame->lane, lane_kind_of(fd), fd);
    }
    if (lane) {
        add(link, lane, frame->parent);
    } else {
        put(link, (Frame){FRAME_END, frame->lane, .value = true}, NULL);
        put(link, (Frame){FRAME_REFUSE, frame->lane}, NULL);
    }
}

/* False if the frame breaks the rules. One for a lane that is gone has crossed its end. */
static bool obey(Link *link, const Frame *frame, Span body)
{
    AUTO_CLOSE int offered = take_fd(&link->offered);
    Lane *lane = g_hash_table_lookup(link->lanes, &frame->lane);
    switch (frame->type) {
    case FRAME_OFFER:
    case FRAME_FORWARD:
        if (frame->type == FRAME_OFFER && frame->value == LANE_FILE)
            return link->side == LINK_GUEST && (link->offered = fd_from_bytes(body, NULL)) >= 0;
        if (lane || frame->lane % 2 == link->side)
            return false;
        accept_lane(link, frame);
        return true;
    case FRAME_WORD:
        link->owner.hear(link->owner.data, frame->lane, frame->value, take_fd(&offered));
        return true;
    case FRAME_DATA:
        if (!lane || !lane->writes)
            return true;
        if (body.len == 0 || lane->queued + lane_cost(body.len) > LANE_WINDOW)
            return false;
        lane_enqueue(lane, body, take_fd(&offered));
        deliver(link, lane);
        return true;
    case FRAME_WRITTEN:
        if (lane)
            lane->written += MIN(frame->value, lane->sent - lane->written);
        return true;
    case FRAME_END:
        if (lane) {
            lane->is_ending = true;
            lane->is_cut = frame->value;
            deliver(link, lane);
        }
        return true;
    case FRAME_REFUSE:
        if (lane) {
            lane->reads = false;
            lane->flush_to = lane->written = lane->sent;
        }
        return true;
    default:
        return false;
    }
}

static bool obey_all(Link *link, GError **error)
{
    Span rest = span_of_string(link->in);
    for (Frame frame; rest.len >= sizeof frame;) {
        memcpy(&frame, rest.data, sizeof frame);
        if (frame.len > (link->side == LINK_GUEST ? LINK_FILE_MAX : LANE_READ_MAX))
            return fail(error, "it sent a frame that is too long");
        if (rest.len - sizeof frame < frame.len)
            break;
        if (!obey(link, &frame, (Span){rest.data + sizeof frame, frame.len}))
            return fail(error, "it sent a frame that is not allowed");
        rest = span_skip(rest, sizeof frame + frame.len);
    }
    g_string_erase(link->in, 0, (gssize)(link->in->len - rest.len));
    return true;
}

static bool receive(Link *link, GError **error)
{
    static char bytes[LANE_READ_MAX];
    for (int turn = 0; turn < READS_A_STEP; turn++) {
        ssize_t len = read(link->stream, bytes, sizeof bytes);
        if (len <= 0)
            return (len < 0 && errno == EAGAIN) || fail(error, "it has gone");
        g_string_append_len(link->in, bytes, len);
        if (!obey_all(link, error))
            return false;
    }
    return true;
}

static void transmit(Link *link)
{
    size_t at = 0;
    for (ssize_t len; at < link->out->len &&
                      (len = write(link->stream, link->out->str + at, link->out->len - at)) > 0;)
        at += (size_t)len;
    g_string_erase(link->out, 0, (gssize)at);
}

/* A keeper's word that a command has ended must not overtake the command's output. */
static void take_packet(Link *link, Lane *lane, bool is_ready)
{
    if (link->side == LINK_GUEST && is_ready && !lane->is_held)
        set_barrier(link, lane);
    lane->is_held |= is_ready;
    if (lane->is_held && has_room(lane) && has_lifted(link, lane)) {
        lane->is_held = false;
        collect(link, lane);
    }
}

static void attend(Link *link, Lane *lane, short events)
{
    if (lane->queued > 0 && events)
        deliver(link, lane);
    if (lane->kind == LANE_SINK && events & (POLLERR | POLLHUP))
        refuse(link, lane);
    bool is_ready = has_room(lane) && (events & ~POLLOUT || lane->sent < lane->flush_to);
    if (lane->kind == LANE_PACKETS)
        take_packet(link, lane, is_ready);
    else if (is_ready)
        collect(link, lane);
    else if (lane->kind == LANE_STREAM && events & POLLERR)
        end_reading(link, lane, true);
    lane->has_hung_up |= (events & POLLHUP) != 0;
}

static gboolean is_spent(void *id G_GNUC_UNUSED, void *data, void *unused G_GNUC_UNUSED)
{
    const Lane *lane = data;
    /* What it has sent counts for a barrier until it is written. */
    return !lane->reads && !lane->writes && lane->written == lane->sent;
}

/* Sets *timeout_ms to 0 if the lane has work that no event will announce. */
static struct pollfd wait_for(const Link *link, const Lane *lane, int *timeout_ms)
{
    bool wants_more = has_room(lane) && !lane->is_held;
    if ((wants_more && lane->sent < lane->flush_to) ||
        (lane->is_held && has_room(lane) && has_lifted(link, lane)))
        *timeout_ms = 0;
    short events = (short)((wants_more ? POLLIN : 0) | (lane->queued > 0 ? POLLOUT : 0));
    /* The end of a pipe's reader, or the reset of a connection that is stalled. */
    bool awaits_error = lane->kind == LANE_SINK
                            ? lane->writes
                            : lane->kind == LANE_STREAM && lane->reads && !lane->has_hung_up;
    return (struct pollfd){events || awaits_error ? lane->fd : -1, events};
}

bool link_step(Link *link, struct pollfd *others, size_t other_count, int timeout_ms,
               GError **error)
{
    transmit(link);
    g_hash_table_foreach_remove(link->lanes, is_spent, NULL);
    g_autoptr(GPtrArray) lanes = g_ptr_array_new();
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    GHashTableIter each;
    g_hash_table_iter_init(&each, link->lanes);
    for (Lane *lane; g_hash_table_iter_next(&each, NULL, (void **)&lane);) {
        struct pollfd wait = wait_for(link, lane, &timeout_ms);
        g_array_append_val(waits, wait);
        g_ptr_array_add(lanes, lane);
    }
    /* A guest that sends and does not read would otherwise grow our answers without end. */
    bool is_choked = link->side == LINK_HOST && link->out->len > (size_t)4 * LINK_FILE_MAX;
    struct pollfd own = {link->stream,
                         (short)((is_choked ? 0 : POLLIN) | (link->out->len > 0 ? POLLOUT : 0))};
    g_array_append_val(waits, own);
    g_array_append_vals(waits, others, (guint)other_count);
    struct pollfd *events = &g_array_index(waits, struct pollfd, 0);
    if (poll(events, waits->len, timeout_ms) < 0 && errno != EINTR)
        return fail_errno(error, "cannot wait for it");
    for (size_t i = 0; i < other_count; i++)
        others[i] = events[lanes->len + 1 + i];

    /* A terminal's modes must not be overtaken by the start of the command. */
    for (guint i = 0; i < lanes->len; i++)
        for (Lane *lane = lanes->pdata[i];
             lane->kind == LANE_KEYS && has_room(lane) && collect(link, lane);)
            continue;
    for (guint i = 0; i < lanes->len; i++)
        attend(link, lanes->pdata[i], events[i].revents);
    return !(events[lanes->len].revents & ~POLLOUT) || receive(link, error);
}
