/* Text for a person, as data: a list of lines, each with a short label and pieces in styles.
 *
 * term/layout.h prints such lines in a terminal, and the dashboard gets them as JSON. The text may
 * quote a run, so whoever shows it must escape it. No I/O. */
#pragma once

#include "base/json.h"

#include <stdint.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_WARN,
    STYLE_BAD,
    STYLE_COMMAND, /* something that the reader may type */
} Style;

typedef enum {
    LINE_FACT,
    LINE_WARNING, /* the reader must not miss it */
    LINE_NEXT,    /* something that the reader can do next */
} LineKind;

typedef struct {
    Style style;
    char *text;
} Piece;

typedef struct {
    LineKind kind;
    const char *topic; /* such as "files"; a dashboard with its own view of a topic skips these */
    const char *label; /* "" continues the line above; NULL is a headline */
    GArray *pieces;    /* of Piece */
} Line;

typedef struct {
    GArray *all;     /* of Line */
    size_t rows_max; /* a list is cut after this many rows; SIZE_MAX for no limit */
    LineKind kind;   /* these two are given to each new line */
    const char *topic;
} Lines;

Lines *lines_new(size_t rows_max);
void lines_free(Lines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lines, lines_free)

/* Sets the topic and the kind of the lines that follow. Topics and labels must be constants. */
void lines_about(Lines *lines, const char *topic, LineKind kind);

/* Starts a line, to which lines_add() then adds pieces. */
void lines_begin(Lines *lines, const char *label);
void lines_add(Lines *lines, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds a line for each line of `text`, with `label` on the first. Adds none if `text` is NULL. */
void lines_add_text(Lines *lines, const char *label, Style style, const char *text);

/* Ends a list of `total` rows of which only `shown` were added, with "and N more". */
void lines_add_remainder(Lines *lines, json_int_t total, size_t shown);

/* [{"kind", "topic", "label", "pieces": [{"style", "text"}]}]; see SummaryLine in openapi.yaml. */
json_t *lines_to_json(const Lines *lines);
