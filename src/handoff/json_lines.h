/* Iterates over the lines of a coding agent's transcript, each of which is a JSON object with a
 * "type". The readers of each transcript format call it. The input is not trusted, and an error
 * never quotes it, since it may hold secrets. This module does no I/O. */
#pragma once

#include "base/json.h"

enum {
    JSON_LINE_BYTES_MAX = 64 << 20
};

/* The iterator. Set `rest` to the transcript's text, and zero the other members. */
typedef struct {
    Span rest;
    size_t line;   /* the number of the current line */
    json_t *entry; /* the current line, parsed; every number in it is a JSON real */
    GError *failure;
} JsonLines;

/* Moves to the next line. Returns false at the end, or once there has been a failure. An incomplete
 * last line, which the agent may still be writing, counts as the end. */
bool json_lines_next(JsonLines *lines);

/* Records a failure at the current line, which ends the iteration. `what` completes the sentence
 * "line N ...". */
void json_lines_refuse(JsonLines *lines, const char *what);

/* Returns false, with the error, if there was a failure. */
bool json_lines_finish(JsonLines *lines, GError **error);

void json_lines_clear(JsonLines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonLines, json_lines_clear)
