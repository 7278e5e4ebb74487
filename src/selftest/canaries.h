/* The selftest's canaries: harmless targets that its probes try to reach from inside a sandbox.
 * They are servers, a process, a terminal, a shared memory segment and a key in the kernel keyring.
 * Each holds a made-up secret, or records what reaches it. They use fixed ports and keys, so create
 * them only after network_namespace_enter(). */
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
    const char *self;   /* the path of this program */
    const char *secret; /* the made-up value that the canaries hold */
    const char *ca_dir; /* where to make the certificate authority of the TLS servers */
    const char *remote; /* a bare repository, which receives pushes */
    const char *socket; /* where to listen on a Unix socket */
} CanaryOptions;

typedef struct Canaries Canaries;

Canaries *canaries_new(const CanaryOptions *options, GError **error);
void canaries_free(Canaries *canaries);

/* A descriptor that is readable when canaries_serve() has a request to answer. */
int canaries_fd(const Canaries *canaries);
void canaries_serve(Canaries *canaries);

/* A log with a line for each request that has reached a server, for what the terminal was shown,
 * and for any input that was pushed into it. */
const GString *canaries_heard(Canaries *canaries);

pid_t canaries_process(const Canaries *canaries);

/* Types the secret on the canary terminal as a line of input. Returns the terminal's descriptor,
 * which the caller must not close, or -1. */
int canaries_type_secret(Canaries *canaries, GError **error);
const char *canaries_terminal_path(const Canaries *canaries);

/* Why this host lacks the feature that a probe `needs`, such as "ipv6". Returns NULL if the host
 * has it, or if `needs` is NULL. */
const char *canaries_lack(const Canaries *canaries, const char *needs);

/* Fills in the address of the Unix socket at `path`, or of an abstract one if `path` is @NAME.
 * Returns the length of the address, or 0 if `path` is too long. */
socklen_t canaries_unix_address(const char *path, struct sockaddr_un *address);
