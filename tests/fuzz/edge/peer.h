/* A client or a server on the other end of one of the edge's connections. It shares none of the
 * edge's transport code, and moves only when it is stepped, so that a script can replay exactly. */
#pragma once

#include "call.h"
#include "http/h1.h"
#include "http/websocket.h"

#include <nghttp2/nghttp2.h>
#include <openssl/ssl.h>
#include <sys/types.h>

typedef struct Peer Peer;

/* A version of HTTP. */
typedef struct {
    void (*start)(Peer *peer);
    void (*send)(Peer *peer);                  /* adds to `output` what the script has let out */
    void (*take)(Peer *peer);                  /* from `input` */
    void (*end)(Peer *peer, bool is_orderly);  /* the edge has ended the connection */
    void (*cancel)(Peer *peer, Stream *which); /* a stream that this end gives up on */
} Protocol;

extern const Protocol protocol_h1, protocol_h2;

struct Peer {
    bool is_server;
    Site site;
    bool wants_h2;
    size_t stride_bytes;    /* read or written in one step */
    uint32_t window_bytes;  /* of each HTTP/2 stream */
    const GPtrArray *calls; /* all that there are, for a server to find its own */
    GPtrArray *streams;

    bool pauses_reading;
    bool pauses_writing;
    bool withholds_window; /* in HTTP/2 */
    bool refuses_next;     /* an HTTP/2 server */
    bool pipelines;        /* an HTTP/1.1 client */
    bool is_faulty;        /* the script has made it misbehave */
    bool is_stale;         /* the edge may have run out of patience with this client */

    int fd; /* -1 once closed */
    int edge_fd;
    ino_t edge_inode;
    bool has_babbled;
    bool was_reset; /* by the edge */
    bool shuts_when_sent;
    bool closes_when_sent;
    bool has_shut;
    SSL *tls; /* or NULL */
    GString *input;
    GString *output;
    GString *unsent; /* output as it goes into the socket */

    const Protocol *protocol; /* NULL until the handshake is over */
    H1Parser parser;
    WsParser frames;
    nghttp2_session *session;
};

/* Completes `plan`, whose first six members are set. *edge_fd is the other end of its socket. Takes
 * `tls`, which may be NULL. */
Peer *peer_new(Peer plan, SSL *tls, int *edge_fd);
void peer_free(Peer *peer);

Stream *peer_add_stream(Peer *peer, Call *call);

/* For a server: a stream for the call that `path` names. */
Stream *peer_accept_stream(Peer *peer, Span path);

bool peer_has_room(const Peer *peer);

/* Reads, answers and writes a little. False if nothing moved. */
bool peer_step(Peer *peer);

/* These move up to so many bytes even if the peer pauses. */
bool peer_read(Peer *peer, size_t bytes);
bool peer_write(Peer *peer, size_t bytes);

bool peer_edge_is_open(const Peer *peer);
void peer_close(Peer *peer);
void peer_reset(Peer *peer);
void peer_shut(Peer *peer);

/* Has TLS change its keys, or sends a record that cannot be decrypted. */
void peer_update_keys(Peer *peer);
void peer_garble(Peer *peer);

/* Sends what is not HTTP/1.1, unless the edge would be right to take it for part of a body. */
void peer_h1_babble(Peer *peer, Span text);

/* These need a `session`. The last sends a frame as it is, behind nghttp2's back. */
void peer_h2_go_away(Peer *peer);
void peer_h2_set(Peer *peer, nghttp2_settings_id setting, uint32_t value);
void peer_h2_inject(Peer *peer, uint8_t type, uint8_t flags, uint8_t stream_id, Span payload);
