/* The operations that an isolation back end provides. backend.c has the table of them, and
 * backends/ has the implementations.
 *
 * A back end that uses the host's kernel needs only `create`. One that gives the run a kernel of
 * its own sets `create` to own_kernel_create(), and provides all the rest. Its "machine" is the set
 * of host processes that run that kernel, such as QEMU or runsc. */
#pragma once

#include "isolation/machine_spec.h"
#include "isolation/requirements.h"
#include "policy/config/isolation.h"

/* The arguments of backend_create(). */
typedef struct {
    const Isolation *isolation;
    const SandboxSpec *spec;
    const char *scratch;
} BackendRequest;

/* The parts of the namespace sandbox around a machine that a back end may adjust. */
typedef struct {
    MountPlan *mounts; /* already has the run's files and the machine's programs */
    Limits limits;     /* starts as the run's limits */
    gid_t group;       /* as in SandboxSpec */
} OuterSandbox;

/* What a machine is started with. */
typedef struct {
    const MachineSpec *spec;
    int transport; /* the guest's end of the socket that carries the link; see link/link.h */
    int console;   /* for all that the machine prints */
} Machine;

typedef struct Backend Backend;
struct Backend {
    /* In the supervisor: builds the sandbox. `backend` is this row of the table. */
    Sandbox *(*create)(const Backend *backend, const BackendRequest *request, GError **error);

    /* In the supervisor: finds the machine's programs and files on this host, and starts nothing.
     * An error says what to install. */
    bool (*find_requirements)(const Isolation *isolation, Requirements *needs, GError **error);

    /* In the supervisor: adds the machine's files to `outer`, and raises the limits by what the
     * machine itself uses. */
    bool (*prepare)(const BackendRequest *request, const Requirements *needs, OuterSandbox *outer,
                    GError **error);

    /* In postern-vm-host: starts the machine, which must run postern-guest as process 1. */
    bool (*start_machine)(const Machine *machine, GError **error);

    const char *machine_title; /* what messages call the machine */
};
