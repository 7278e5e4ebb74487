/* Packets of one byte and at most one descriptor, between init's children and those outside. Uses
 * libc alone, as init does. */
#pragma once

#include <stdbool.h>

/* `fd` is borrowed, or -1. Does not wait. */
bool socket_service_send(int channel, char byte, int fd);

/* The first byte of a packet; *fd is the descriptor that came along, or -1. False at the end. */
bool socket_service_receive(int channel, char *byte, int *fd);
