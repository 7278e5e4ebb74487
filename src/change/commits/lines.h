/* Compares versions of a file by the lines that they hold, in whatever order. */
#pragma once

#include "base/span.h"

/* How many lines one of the two has and the other lacks. */
size_t lines_distance(Span a, Span b);

/* What `later` still has of the lines that `edited` added to `original`. Blank lines do not count,
 * and a line counts only where `later` has it more often than `original` does. */
typedef struct {
    size_t added_bytes; /* of the words and signs in the added lines */
    size_t found_bytes; /* of those that are still in a line that `original` lacks */
    bool has_line;      /* an added line with a word in it is still there, whole */
} Remains;

Remains lines_remaining(Span original, Span edited, Span later);

/* Whether more than half is left, so that the lines were edited and not thrown away. */
static inline bool remains_are_most(Remains remains)
{
    return remains.found_bytes * 2 > remains.added_bytes;
}
