/* Messages between Postern's processes: one JSON object a packet, with at most one descriptor.
 *
 * Every message has a "type". The type "error" has a "message" and is how a peer reports that it
 * cannot go on. A peer may have been taken over, so what arrives is bounded and untrusted. */
#pragma once

#include "base/json.h"
#include "base/meanwhile.h"

enum {
    CHANNEL_MESSAGE_MAX = 16 * 1024
};

bool channel_pair(int *ours, int *theirs, GError **error);

/* One packet of any bytes, as write(2) and read(2). One that does not fit is EMSGSIZE. */
ssize_t channel_write(int channel, Span bytes, int fd);
ssize_t channel_read(int channel, void *bytes, size_t room, int *fd);

/* Takes `message`. `fd` is borrowed, or -1. */
bool channel_send(int channel, json_t *message, int fd, GError **error);

/* Best effort: the peer may be gone. */
void channel_send_error(int channel, const GError *cause);

/* The next message. NULL with the code EPIPE once the peer has closed, and NULL with the peer's own
 * text for an "error". If `fd` is given, *fd is the descriptor that came along, or -1. */
json_t *channel_receive(int channel, int *fd, GError **error);

bool channel_message_is(const json_t *message, const char *type);

/* Listens on, or connects to, a socket in a directory. */
int channel_open_socket(const char *dir, const char *name, bool listens, GError **error);

/* One message there, which it takes, and the answer. `meanwhile` may be NULL. */
json_t *channel_ask(const char *dir, const char *name, json_t *message, const Meanwhile *meanwhile,
                    GError **error);
