/* The lines of a transcript, each a JSON object with a "type". Input is untrusted, and an error
 * never quotes it. No I/O. */
#pragma once

#include "base/json.h"

enum {
    JSON_LINE_BYTES_MAX = 64 << 20
};

/* Starts with `rest` set, and the others zeroed. */
typedef struct {
    Span rest;
    size_t line;
    json_t *entry; /* its numbers are all reals */
    GError *failure;
} JsonLines;

/* False at the end, or once there is a failure. A last line that is still being written is the
 * end. */
bool json_lines_next(JsonLines *lines);

/* Makes the current record a failure. `what` ends the sentence "line N ...". */
void json_lines_refuse(JsonLines *lines, const char *what);

/* False, with the error, if there was a failure. */
bool json_lines_finish(JsonLines *lines, GError **error);

void json_lines_clear(JsonLines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonLines, json_lines_clear)
