/* The clerk's work for a push at the door: the errands "refs" and "push". */
#pragma once

#include "policy/forge/github/writes.h"
#include "publish/publisher.h"

typedef struct DoorPushes DoorPushes;

/* `shared` has the options that all repositories have in common. `access` is borrowed; what is
 * needed of `parts`, an array of Part, is copied. */
DoorPushes *door_pushes_new(const PublisherOptions *shared, const Access *access,
                            const GPtrArray *parts);
void door_pushes_free(DoorPushes *pushes);

/* `message` is untrusted. It may both return an answer, with "lines" for git to print, and set an
 * error. A refusal is a DOOR_REFUSAL. */
json_t *door_pushes_serve(DoorPushes *pushes, const json_t *message, int pack_fd, GError **error);
