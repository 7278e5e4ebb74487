/* The packets that postern-init and its children exchange with clients outside the sandbox, on a
 * Unix packet socket. Each has one byte and at most one descriptor; exec_service.h says what they
 * mean. Like init, this module uses only libc. */
#pragma once

#include <stdbool.h>

/* Sends one packet without blocking. `fd` is a descriptor to pass, which stays open here, or -1. */
bool socket_service_send(int channel, char byte, int fd);

/* Waits for a packet. Sets *byte to its first byte, and *fd to the descriptor that came with it, or
 * -1. Returns false if the peer has closed the socket, or on an error. */
bool socket_service_receive(int channel, char *byte, int *fd);
