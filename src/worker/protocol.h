/* What passes between a worker and a server. data/openapi.yaml has the requests.
 *
 * A claim is answered with {} or with an order: {"id", "lease", "lease_ms", "kind", "request",
 * "repository", "number", "github_host", "head", "revoked", "rotations", "project_settings"}. If
 * the run is to be run, that has the "entries" of the store, "connection", "scope", "project",
 * "idle_ms", the least "isolation" if it has one, and whether the server is "shared" by several
 * members. If it has a checkpoint, it has the "record", "files", "publication" and "answer".
 *
 * A heartbeat is answered with {"lost", "killed", "poked"}, which are lists of ids.
 *
 * A report has a serial, so one that is sent twice counts once. Its "checkpoint" lists the files
 * that were uploaded, which replace the last ones in one step with the "record". The answer is
 * {"stop", "yields", "revoked", "rotations", "decisions": [{"place", "outcome", "decided_by"}],
 * "command", "summons": [{"url"}]}. Each summons asks for a conduit (relay/frame.h).
 */
#pragma once

enum {
    WORKER_PROTOCOL = 1,
    WORKER_WAIT_MS_MAX = 5000, /* of a claim or a heartbeat */
    WORKER_PART_BYTES = 1 << 20,
    WORKER_FILE_BYTES_MAX = 128 * WORKER_PART_BYTES,
    WORKER_ANSWER_BYTES_MAX = 50000,
    WORKER_EXIT_UNFIT = 3, /* it would fail again if it were started again */
};
