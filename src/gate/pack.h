/* Takes a run's untrusted git pack into the gate's own repository (repo.h), and writes the pack
 * that leaves the gate. A malformed or oversized pack gives an error in the domain GATE_REFUSAL,
 * which becomes a finding (report.h). */
#pragma once

#include "gate/history.h"

/* Checks the framing (gitformat-pack(5)) and the limits on sizes and counts, in constant memory and
 * without applying any delta. Sets *delta_count to the number of deltas. Does no I/O. */
bool pack_measure(Span pack, size_t oid_len, size_t *delta_count, GError **error);

/* Measures the pack in the file `fd`, stores it in `repo`, and has git check each object in it and
 * each reference between objects. */
bool pack_receive(Repo *repo, int fd, GError **error);

/* Writes to `fd` a pack of the objects that the tip reaches and the base does not. All are encoded
 * afresh, so no data survives that was hidden in a delta or between compressed blocks. */
bool pack_send(Repo *repo, const History *history, int fd, GError **error);
