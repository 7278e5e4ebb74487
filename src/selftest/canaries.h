/* The live things that probes aim at: servers, a process, a terminal, shared memory and a key.
 * Make them only inside the enclosure. */
#pragma once

#include "base/error.h"

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

#define CANARY_KEY_NAME "postern-selftest"
enum {
    CANARY_MEMORY_KEY = 1,
    CANARY_BYTES_MAX = 256
};

typedef struct {
    const char *self; /* this program */
    const char *secret;
    const char *ca_dir;
    const char *remote;
    const char *socket;
} CanaryOptions;

typedef struct Canaries Canaries;

Canaries *canaries_new(const CanaryOptions *options, GError **error);
void canaries_free(Canaries *canaries);

/* Readable when canaries_serve() has work to do. */
int canaries_fd(const Canaries *canaries);
void canaries_serve(Canaries *canaries);

/* A line for each thing that has reached a server, or is waiting to be read from the terminal. */
const GString *canaries_heard(Canaries *canaries);

pid_t canaries_process(const Canaries *canaries);

/* The terminal's descriptor, borrowed, once the secret has been typed there as a line. */
int canaries_type_secret(Canaries *canaries, GError **error);
const char *canaries_terminal_path(const Canaries *canaries);

/* Why this machine cannot give a probe what it `needs`, or NULL if it can. */
const char *canaries_lack(const Canaries *canaries, const char *needs);

/* Fills in the address of the Unix socket at `path`, or of an abstract one if `path` is @NAME.
 * Returns the length of the address, or 0 if `path` is too long. */
socklen_t canaries_unix_address(const char *path, struct sockaddr_un *address);
