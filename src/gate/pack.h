/* Packs into and out of the clean repository. A bad pack is a refusal (see report.h). */
#pragma once

#include "gate/history.h"

/* Checks the framing (gitformat-pack(5)) and the limits on sizes and counts, in constant memory
 * and before any delta is applied. No I/O. */
bool pack_measure(Span pack, size_t oid_len, size_t *delta_count, GError **error);

/* Reads an untrusted pack from the start of `fd`, and has git check each object and link in it. */
bool pack_receive(Repo *repo, int fd, GError **error);

/* Writes the objects that the tip reaches and the base does not, all encoded afresh: nothing
 * survives that was hidden in a delta or between compressed blocks. */
bool pack_send(Repo *repo, const History *history, int fd, GError **error);
