/* A channel is a Unix packet socket (SOCK_SEQPACKET) between two of Postern's processes. Each
 * packet is one message: a JSON object, with at most one descriptor attached.
 *
 * Every message has a "type". A peer that cannot go on sends the type "error", with a "message" and
 * a "code". A peer may have been taken over, so what arrives is bounded in size and is
 * untrusted. */
#pragma once

#include "base/json.h"
#include "base/meanwhile.h"

enum {
    CHANNEL_MESSAGE_MAX = 16 * 1024
};

bool channel_pair(int *ours, int *theirs, GError **error);

/* Send and receive one packet of raw bytes, and return as write(2) and read(2) do. `fd` is the
 * attached descriptor, or -1. A packet that does not fit in `room` fails with EMSGSIZE. */
ssize_t channel_write(int channel, Span bytes, int fd);
ssize_t channel_read(int channel, void *bytes, size_t room, int *fd);

/* Sends `message`, and releases the caller's reference to it. `fd` is a descriptor to attach, which
 * stays open here, or -1. */
bool channel_send(int channel, json_t *message, int fd, GError **error);

/* Sends `cause` as an "error" message. A failure is ignored, since the peer may be gone. */
void channel_send_error(int channel, const GError *cause);

/* Waits for the next message. An "error" message gives NULL, with the peer's text and code in
 * `error`. If `fd` is not NULL, *fd gets the attached descriptor, or -1. */
json_t *channel_receive(int channel, int *fd, GError **error);

/* Whether channel_receive() failed because the peer has closed the channel. A peer cannot forge
 * this with an "error" message. */
bool channel_error_is_close(const GError *error);

bool channel_message_is(const json_t *message, const char *type);

/* Listens on the packet socket `name` in the directory `dir` if `listens`, and otherwise connects
 * to it. A listening socket is non-blocking. Returns the descriptor, or -1. */
int channel_open_socket(const char *dir, const char *name, bool listens, GError **error);

/* Connects to the socket `name` in `dir`, sends `message`, and returns the one answer. Releases the
 * caller's reference to `message`. `meanwhile` is called during the wait, and may be NULL. */
json_t *channel_ask(const char *dir, const char *name, json_t *message, const Meanwhile *meanwhile,
                    GError **error);
