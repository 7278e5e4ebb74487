/* Carries out a `git push` that a run makes through the door. The forge monitor (forge_monitor.h)
 * passes on two of the edge's requests: "refs", which lists the remote's branches for git, and
 * "push", which has the gate judge the pack and then pushes it. Only the run's own branch, in a
 * repository that the run started with, can be pushed. */
#pragma once

#include "policy/forge/github/writes.h"
#include "publish/publisher.h"

typedef struct DoorPushes DoorPushes;

/* `shared` has the publisher's options that are the same for every repository. `access` says what
 * the run may push, and is borrowed. `parts` is the run's array of Part; what is needed of it is
 * copied. */
DoorPushes *door_pushes_new(const PublisherOptions *shared, const Access *access,
                            const GPtrArray *parts);
void door_pushes_free(DoorPushes *pushes);

/* Serves one "refs" or "push" request, and returns the answer that edge/protocol.h describes.
 * `message` and the pack in `pack_fd` are untrusted. A failed push may both set the error and
 * return an answer, with "lines" for git to print. The error's domain is DOOR_REFUSAL if the push
 * was refused rather than failed. */
json_t *door_pushes_serve(DoorPushes *pushes, const json_t *message, int pack_fd, GError **error);
