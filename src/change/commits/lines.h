/* Compares versions of a text file by the lines that they contain, in any order. Apply and publish
 * use it to estimate whether a run kept, edited or threw away lines that the user had written,
 * where a merge cannot tell. */
#pragma once

#include "base/span.h"

/* The number of lines that one of the two texts has and the other lacks. */
size_t lines_distance(Span a, Span b);

/* How much of an edit survives in a later version of the file. White space does not count. */
typedef struct {
    /* The size of the words and punctuation in the lines that the edit added. */
    size_t added_bytes;
    /* The size of those that are still there, in lines that the original lacks. */
    size_t found_bytes;
    bool has_line; /* an added line with a word in it is still there, unchanged */
} Remains;

/* Measures what `later` still has of the lines that `edited` added to `original`. A line counts
 * only if `later` has it more often than `original` does. */
Remains lines_remaining(Span original, Span edited, Span later);

/* Whether more than half survives, which suggests that the lines were edited and not thrown
 * away. */
static inline bool remains_are_most(Remains remains)
{
    return remains.found_bytes * 2 > remains.added_bytes;
}
