#include "edge/transport/wire.h"

#include "base/fd.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    RECORD_BYTES = 16 * 1024,
    PLAIN_READ_BYTES = 32 * 1024,
    OWN_RECORD_BYTES = 4 * 1024, /* a piece this large is not worth copying to join others */
    READS_PER_TURN = 16,         /* so that one busy peer cannot keep the others waiting */
    /* TLS answers some messages by itself, to a peer that may never read. */
    TLS_OWN_BYTES_MAX = 4 * WIRE_FULL_BYTES,
    READER_CHECK_SECONDS = 10,
};

struct Wire {
    int fd;
    SSL *ssl;
    struct event *ready;
    struct event *timer;
    WireHandler handler;
    void *owner;
    WireHandler on_free;
    void *on_free_data;

    char *input;
    size_t input_start;
    size_t input_end;
    size_t input_size;
    GString *unsealed;    /* under TLS, output that has not been encrypted yet */
    GString *queue;       /* bytes that are ready for the socket */
    size_t tls_own_bytes; /* what TLS has queued by itself since the queue was last empty */
    bool sealing;         /* the owner's output is being encrypted, so it is not TLS's own */

    unsigned reader_seconds; /* see wire_wait_for_reader() */
    unsigned waited_seconds; /* by when the timer fires, since the deadline was set */

    unsigned reads_left;
    bool readable;
    bool writable;
    bool drained;     /* the last read emptied the socket */
    bool peer_closed; /* an end of file waits behind the data */
    bool at_eof;
    bool read_failed;
    bool write_failed;
    bool was_reset; /* see fd_write_took_reset() */
    bool said_goodbye;
    bool shut;
    bool late;
    const char *problem;
    int tls_reason;
};

static void on_ready(evutil_socket_t fd G_GNUC_UNUSED, short what, void *data)
{
    Wire *wire = data;
    if (what & (EV_READ | EV_CLOSED)) {
        wire->readable = true;
        wire->drained = false;
    }
    wire->peer_closed |= (what & EV_CLOSED) != 0;
    wire->writable |= (what & EV_WRITE) != 0;
    wire->reads_left = READS_PER_TURN;
    wire->handler(wire->owner);
}

static bool has_unsent(const Wire *wire)
{
    struct tcp_info state = {0};
    getsockopt(wire->fd, IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){sizeof state});
    return wire->queue->len > 0 || state.tcpi_notsent_bytes > 0;
}

static void start_timer(Wire *wire, unsigned seconds)
{
    wire->waited_seconds += seconds;
    evtimer_add(wire->timer, &(struct timeval){.tv_sec = seconds});
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Wire *wire = data;
    if (wire->waited_seconds < wire->reader_seconds && has_unsent(wire)) {
        start_timer(wire, READER_CHECK_SECONDS);
        return;
    }
    wire->late = true;
    wire->handler(wire->owner);
}

Wire *wire_new(struct event_base *base, int fd)
{
    Wire *wire = g_new0(Wire, 1);
    wire->fd = fd;
    wire->queue = g_string_new(NULL);
    wire->ready =
        event_new(base, fd, EV_READ | EV_WRITE | EV_CLOSED | EV_ET | EV_PERSIST, on_ready, wire);
    wire->timer = evtimer_new(base, on_timer, wire);
    wire->problem = "the connection was closed";
    wire->read_failed = wire->write_failed = event_add(wire->ready, NULL) < 0;
    return wire;
}

void wire_free(Wire *wire)
{
    if (!wire)
        return;
    event_free(wire->ready);
    event_free(wire->timer);
    SSL_free(wire->ssl);
    close_fd(&wire->fd);
    g_free(wire->input);
    g_string_free(wire->queue, TRUE);
    if (wire->unsealed)
        g_string_free(wire->unsealed, TRUE);
    if (wire->on_free)
        wire->on_free(wire->on_free_data);
    g_free(wire);
}

void wire_reset(Wire *wire)
{
    setsockopt(wire->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
               sizeof(struct linger));
}

void wire_set_owner(Wire *wire, WireHandler handler, void *owner)
{
    wire->handler = handler;
    wire->owner = owner;
    wire_wake(wire);
}

void wire_on_free(Wire *wire, WireHandler handler, void *data)
{
    wire->on_free = handler;
    wire->on_free_data = data;
}

void wire_wake(Wire *wire)
{
    event_active(wire->ready, EV_TIMEOUT, 0);
}

void wire_set_deadline(Wire *wire, unsigned seconds)
{
    wire->waited_seconds = 0;
    if (seconds > 0)
        start_timer(wire, seconds);
    else
        evtimer_del(wire->timer);
}

void wire_wait_for_reader(Wire *wire, unsigned seconds)
{
    wire->reader_seconds = seconds;
}

bool wire_timed_out(const Wire *wire)
{
    return wire->late;
}

const char *wire_problem(const Wire *wire)
{
    return wire->problem;
}

static WireResult fail_reading(Wire *wire, int cause)
{
    wire->read_failed = true;
    wire->problem = g_strerror(cause);
    return WIRE_FAILED;
}

WireResult wire_connected(Wire *wire)
{
    if (!wire->writable)
        return WIRE_WAIT;
    int cause = 0;
    if (getsockopt(wire->fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause}) < 0)
        cause = errno;
    return cause ? fail_reading(wire, cause) : WIRE_OK;
}

WireResult wire_peer_state(const Wire *wire)
{
    /* libevent reports a reset as mere readiness. */
    struct pollfd state = {.fd = wire->fd};
    if (wire->was_reset || (wire->readable && poll(&state, 1, 0) == 1 && state.revents & POLLERR))
        return WIRE_FAILED;
    return wire->peer_closed ? WIRE_EOF : WIRE_WAIT;
}

static WireResult receive(Wire *wire, char *into, size_t room, int flags, size_t *count)
{
    if (wire->read_failed)
        return WIRE_FAILED;
    if (wire->at_eof)
        return WIRE_EOF;
    if (!wire->readable)
        return WIRE_WAIT;
    if (wire->reads_left == 0) {
        wire_wake(wire);
        return WIRE_WAIT;
    }
    wire->reads_left--;
    ssize_t len = recv(wire->fd, into, room, flags);
    if (len < 0 && errno != EAGAIN)
        return fail_reading(wire, errno);
    if (len == 0 && wire->was_reset)
        return fail_reading(wire, ECONNRESET);
    wire->readable = len >= 0;
    wire->at_eof = len == 0;
    if (len <= 0)
        return wire->at_eof ? WIRE_EOF : WIRE_WAIT;
    *count = (size_t)len;
    wire->drained = *count < room;
    return WIRE_OK;
}

WireResult wire_peek(Wire *wire, char *into, size_t room, size_t *count)
{
    return receive(wire, into, room, MSG_PEEK, count);
}

static int bio_read(BIO *bio, char *into, size_t room, size_t *count)
{
    WireResult result = receive(BIO_get_data(bio), into, room, 0, count);
    BIO_clear_retry_flags(bio);
    if (result == WIRE_WAIT)
        BIO_set_retry_read(bio);
    return result == WIRE_OK;
}

static int bio_write(BIO *bio, const char *bytes, size_t len, size_t *count)
{
    Wire *wire = BIO_get_data(bio);
    wire->tls_own_bytes += wire->sealing ? 0 : len;
    if (wire->tls_own_bytes > TLS_OWN_BYTES_MAX)
        return 0;
    g_string_append_len(wire->queue, bytes, (gssize)len);
    *count = len;
    return 1;
}

static long bio_control(BIO *bio, int command, long number G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    const Wire *wire = BIO_get_data(bio);
    return command == BIO_CTRL_FLUSH || (command == BIO_CTRL_EOF && wire->at_eof);
}

static const BIO_METHOD *bio_method(void)
{
    static BIO_METHOD *method;
    if (!method) {
        method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "wire");
        BIO_meth_set_read_ex(method, bio_read);
        BIO_meth_set_write_ex(method, bio_write);
        BIO_meth_set_ctrl(method, bio_control);
    }
    return method;
}

void wire_start_tls(Wire *wire, SSL *ssl)
{
    BIO *bio = BIO_new(bio_method());
    BIO_set_data(bio, wire);
    BIO_set_init(bio, 1);
    SSL_set_bio(ssl, bio, bio);
    wire->ssl = ssl;
    wire->unsealed = g_string_new(NULL);
}

/* Leaves OpenSSL's error queue empty, as SSL_get_error() needs it to be. */
static void take_tls_error(Wire *wire)
{
    unsigned long code = ERR_get_error();
    if (ERR_reason_error_string(code))
        wire->problem = ERR_reason_error_string(code);
    wire->tls_reason = ERR_GET_REASON(code);
    ERR_clear_error();
}

static WireResult tls_outcome(Wire *wire, int returned)
{
    int outcome = SSL_get_error(wire->ssl, returned);
    if (outcome == SSL_ERROR_WANT_READ)
        return WIRE_WAIT;
    if (outcome == SSL_ERROR_ZERO_RETURN)
        return WIRE_EOF;
    take_tls_error(wire);
    wire->read_failed = true;
    return WIRE_FAILED;
}

WireResult wire_handshake(Wire *wire)
{
    int returned = SSL_do_handshake(wire->ssl);
    /* The last flight waits for the first request or response, to leave in the same packet. */
    if (returned == 1)
        return WIRE_OK;
    WireResult result = tls_outcome(wire, returned);
    return wire_flush(wire) == WIRE_FAILED ? WIRE_FAILED : result;
}

SSL *wire_tls(const Wire *wire)
{
    return wire->ssl;
}

int wire_tls_reason(const Wire *wire)
{
    return wire->tls_reason;
}

static void make_room(Wire *wire, size_t room)
{
    size_t len = wire->input_end - wire->input_start;
    if (wire->input_start > 0) {
        memmove(wire->input, wire->input + wire->input_start, len);
        wire->input_start = 0;
        wire->input_end = len;
    }
    if (wire->input_size < len + room) {
        wire->input_size = len + room + (len > 0 ? RECORD_BYTES : 0);
        wire->input = g_realloc(wire->input, wire->input_size);
    }
}

WireResult wire_fill(Wire *wire)
{
    if (wire->read_failed)
        return WIRE_FAILED;
    if (!wire->readable && !(wire->ssl && SSL_has_pending(wire->ssl)))
        return WIRE_WAIT;
    size_t room = wire->ssl ? RECORD_BYTES : PLAIN_READ_BYTES;
    make_room(wire, room);
    char *into = wire->input + wire->input_end;
    size_t count = 0;
    WireResult result = WIRE_OK;
    if (!wire->ssl)
        result = receive(wire, into, room, 0, &count);
    else if (!SSL_read_ex(wire->ssl, into, room, &count))
        result = tls_outcome(wire, 0);
    wire->input_end += count;
    return result;
}

Span wire_input(const Wire *wire)
{
    return wire->input
               ? (Span){wire->input + wire->input_start, wire->input_end - wire->input_start}
               : span_of("");
}

void wire_consume(Wire *wire, size_t count)
{
    wire->input_start += count;
}

void wire_assume_drained(Wire *wire)
{
    if (wire->drained && !wire->peer_closed && !wire->at_eof)
        wire->readable = false;
}

void wire_assume_readable(Wire *wire)
{
    wire->readable = true;
    wire->reads_left = READS_PER_TURN;
}

static void seal(Wire *wire, Span bytes)
{
    if (bytes.len == 0 || wire->write_failed)
        return;
    wire->sealing = true;
    wire->write_failed = !SSL_write_ex(wire->ssl, bytes.data, bytes.len, &(size_t){0});
    wire->sealing = false;
    if (wire->write_failed && !wire->read_failed)
        take_tls_error(wire);
    else if (wire->write_failed)
        ERR_clear_error();
}

static void seal_output(Wire *wire)
{
    if (!wire->ssl)
        return;
    seal(wire, span_of_string(wire->unsealed));
    g_string_truncate(wire->unsealed, 0);
}

GString *wire_output(Wire *wire)
{
    return wire->ssl ? wire->unsealed : wire->queue;
}

void wire_write(Wire *wire, Span bytes)
{
    if (wire->ssl && bytes.len >= OWN_RECORD_BYTES) {
        seal_output(wire);
        seal(wire, bytes);
    } else {
        g_string_append_len(wire_output(wire), bytes.data, (gssize)bytes.len);
    }
}

static size_t output_bytes(const Wire *wire)
{
    return wire->queue->len + (wire->ssl ? wire->unsealed->len : 0);
}

bool wire_is_full(const Wire *wire)
{
    return output_bytes(wire) >= WIRE_FULL_BYTES;
}

bool wire_has_output(const Wire *wire)
{
    return output_bytes(wire) > 0;
}

WireResult wire_flush(Wire *wire)
{
    seal_output(wire);
    GString *queue = wire->queue;
    while (queue->len > 0 && wire->writable && !wire->write_failed) {
        ssize_t count = send(wire->fd, queue->str, queue->len, MSG_NOSIGNAL);
        if (count >= 0) {
            g_string_erase(queue, 0, count);
        } else if (errno == EAGAIN) {
            wire->writable = false;
        } else {
            wire->write_failed = true;
            wire->was_reset = fd_write_took_reset(errno);
            /* After wire_assume_drained(), no event may be left to tell a reader that the peer has
             * gone. */
            wire->readable = wire->peer_closed = true;
            wire_wake(wire);
        }
    }
    if (wire->write_failed) {
        g_string_truncate(queue, 0);
        return WIRE_FAILED;
    }
    if (queue->len > 0)
        return WIRE_WAIT;
    wire->tls_own_bytes = 0;
    return WIRE_OK;
}

WireResult wire_shut(Wire *wire, bool complete)
{
    if (wire->ssl && complete && !wire->said_goodbye && !wire->read_failed) {
        seal_output(wire);
        SSL_shutdown(wire->ssl);
        ERR_clear_error();
        wire->said_goodbye = true;
    }
    WireResult result = wire_flush(wire);
    if (result == WIRE_OK && !wire->shut) {
        shutdown(wire->fd, SHUT_WR);
        wire->shut = true;
    }
    return result;
}
