#include "peer.h"

#include "base/fd.h"
#include "edge/transport/tls.h"

#include <openssl/err.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    BUFFER_BYTES = 64 * 1024
};

static void start_protocol(Peer *peer)
{
    peer->protocol = tls_chose_h2(peer->tls) ? &protocol_h2 : &protocol_h1;
    peer->protocol->start(peer);
}

static ino_t inode_of(int fd)
{
    struct stat status = {0};
    return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/* Unix sockets, unlike TCP, have no timers of their own. A peer that takes small strides also gets
 * small buffers, so that the edge's writes are cut short. */
Peer *peer_new(Peer plan, SSL *tls, int *edge_fd)
{
    int ends[2];
    g_assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){(int)plan.stride_bytes}, sizeof(int));
    Peer *peer = g_memdup2(&plan, sizeof plan);
    peer->fd = ends[0];
    peer->edge_fd = *edge_fd = ends[1];
    peer->edge_inode = inode_of(ends[1]);
    peer->streams = g_ptr_array_new_with_free_func(g_free);
    peer->input = g_string_new(NULL);
    peer->output = g_string_new(NULL);
    peer->unsent = g_string_new(NULL);
    peer->tls = tls;
    if (tls)
        SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    else
        start_protocol(peer);
    return peer;
}

void peer_free(Peer *peer)
{
    close_fd(&peer->fd);
    nghttp2_session_del(peer->session);
    SSL_free(peer->tls);
    g_ptr_array_unref(peer->streams);
    g_string_free(peer->input, TRUE);
    g_string_free(peer->output, TRUE);
    g_string_free(peer->unsent, TRUE);
    g_free(peer);
}

Stream *peer_add_stream(Peer *peer, Call *call)
{
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){call, peer->is_server, peer->session != NULL};
    g_ptr_array_add(peer->streams, stream);
    return stream;
}

Stream *peer_accept_stream(Peer *peer, Span path)
{
    g_autofree char *text = span_dup(path);
    guint64 id = 0;
    g_assert(g_ascii_string_to_unsigned(text + 1, 10, 0, peer->calls->len - 1, &id, NULL));
    Call *call = peer->calls->pdata[id];
    g_assert(call->site == peer->site);
    return peer_add_stream(peer, call);
}

bool peer_has_room(const Peer *peer)
{
    return peer->output->len + peer->unsent->len < BUFFER_BYTES;
}

bool peer_edge_is_open(const Peer *peer)
{
    return inode_of(peer->edge_fd) == peer->edge_inode;
}

void peer_close(Peer *peer)
{
    close_fd(&peer->fd);
    for (guint i = 0; i < peer->streams->len; i++)
        stream_close(peer->streams->pdata[i]);
}

/* To close a Unix socket that has input unread is to reset it. */
void peer_reset(Peer *peer)
{
    if (peer_edge_is_open(peer))
        send(peer->edge_fd, "", 1, MSG_NOSIGNAL);
    peer_close(peer);
}

void peer_shut(Peer *peer)
{
    shutdown(peer->fd, SHUT_WR);
    peer->has_shut = true;
}

static void end(Peer *peer, bool is_orderly)
{
    if (peer->protocol)
        peer->protocol->end(peer, is_orderly);
    peer_close(peer);
}

/* Returns OpenSSL's reason for having no more. */
static int decrypt(Peer *peer, Span bytes)
{
    BIO_write(SSL_get_rbio(peer->tls), bytes.data, (int)bytes.len);
    char plain[16 * 1024];
    for (size_t len; SSL_read_ex(peer->tls, plain, sizeof plain, &len);)
        g_string_append_len(peer->input, plain, (gssize)len);
    int reason = SSL_get_error(peer->tls, 0);
    ERR_clear_error();
    if (!peer->protocol && SSL_is_init_finished(peer->tls))
        start_protocol(peer);
    return reason;
}

bool peer_read(Peer *peer, size_t bytes)
{
    static char buffer[BUFFER_BYTES];
    ssize_t len = peer->fd < 0 ? -1 : recv(peer->fd, buffer, MIN(bytes, sizeof buffer), 0);
    if (peer->fd < 0 || (len < 0 && errno == EAGAIN))
        return false;
    if (len <= 0) {
        end(peer, len == 0 && !peer->was_reset);
        return true;
    }
    int reason = peer->tls ? decrypt(peer, (Span){buffer, (size_t)len}) : SSL_ERROR_WANT_READ;
    if (!peer->tls)
        g_string_append_len(peer->input, buffer, len);
    if (peer->protocol)
        peer->protocol->take(peer);
    if (reason != SSL_ERROR_WANT_READ && peer->fd >= 0)
        end(peer, reason == SSL_ERROR_ZERO_RETURN);
    return true;
}

static void seal(Peer *peer)
{
    GString *output = peer->output;
    if (!peer->tls) {
        g_string_append_len(peer->unsent, output->str, (gssize)output->len);
        g_string_truncate(output, 0);
        return;
    }
    if (!peer->protocol)
        SSL_do_handshake(peer->tls);
    if (!peer->protocol && SSL_is_init_finished(peer->tls))
        start_protocol(peer);
    if (output->len > 0)
        SSL_write(peer->tls, output->str, (int)output->len);
    g_string_truncate(output, 0);
    if (peer->shuts_when_sent && !(SSL_get_shutdown(peer->tls) & SSL_SENT_SHUTDOWN))
        SSL_shutdown(peer->tls);
    ERR_clear_error();
    char *records = NULL;
    long len = BIO_get_mem_data(SSL_get_wbio(peer->tls), &records);
    if (len > 0)
        g_string_append_len(peer->unsent, records, len);
    (void)BIO_reset(SSL_get_wbio(peer->tls));
}

bool peer_write(Peer *peer, size_t bytes)
{
    GString *unsent = peer->unsent;
    if (peer->fd < 0 || unsent->len == 0)
        return false;
    ssize_t len = send(peer->fd, unsent->str, MIN(unsent->len, bytes), MSG_NOSIGNAL);
    if (len < 0 && errno == EAGAIN)
        return false;
    peer->was_reset |= len < 0 && errno == ECONNRESET;
    g_string_erase(unsent, 0, len < 0 ? (gssize)unsent->len : len);
    return true;
}

bool peer_step(Peer *peer)
{
    bool moved = !peer->pauses_reading && peer_read(peer, peer->stride_bytes);
    if (peer->fd < 0)
        return moved;
    if (peer->protocol && !peer->shuts_when_sent && !peer->closes_when_sent)
        peer->protocol->send(peer);
    seal(peer);
    moved |= !peer->pauses_writing && peer_write(peer, peer->stride_bytes);
    if (peer->unsent->len > 0 ||
        !(peer->closes_when_sent || (peer->shuts_when_sent && !peer->has_shut)))
        return moved;
    (peer->closes_when_sent ? peer_close : peer_shut)(peer);
    return true;
}

void peer_update_keys(Peer *peer)
{
    if (peer->tls && peer->protocol && SSL_key_update(peer->tls, SSL_KEY_UPDATE_REQUESTED))
        SSL_do_handshake(peer->tls);
    ERR_clear_error();
}

void peer_garble(Peer *peer)
{
    static const char record[5 + 32] = {SSL3_RT_APPLICATION_DATA, 3, 3, 0, 32};
    seal(peer);
    if (peer->tls)
        g_string_append_len(peer->unsent, record, sizeof record);
}
