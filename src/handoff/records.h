/* The lines of a transcript, each a JSON object with a "type". Input is untrusted, and an error
 * never quotes it. No I/O. */
#pragma once

#include "base/json.h"

enum {
    RECORD_BYTES_MAX = 64 << 20
};

/* Starts with `rest` set, and the others zeroed. */
typedef struct {
    Span rest;
    size_t line;
    json_t *record; /* its numbers are all reals */
    GError *failure;
} Records;

/* False at the end, or once there is a failure. A last line that is still being written is the
 * end. */
bool records_next(Records *records);

/* Makes the current record a failure. `what` ends the sentence "line N ...". */
void records_refuse(Records *records, const char *what);

/* False, with the error, if there was a failure. */
bool records_finish(Records *records, GError **error);

void records_clear(Records *records);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Records, records_clear)
