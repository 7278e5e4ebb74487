/* An enum and the words that stand for its values in JSON, SQL and flags. Each such enum has one
 * table of names, indexed by value. */
#pragma once

#include <glib.h>

typedef struct {
    const char *const *words; /* NULL for a value that has no name */
    size_t count;
} Names;

#define NAMES_OF(array)              \
    {                                \
        (array), G_N_ELEMENTS(array) \
    }

/* The value that `word` names, or -1. `word` may be NULL. */
static inline int names_find(const Names *names, const char *word)
{
    for (size_t i = 0; word && i < names->count; i++)
        if (g_strcmp0(names->words[i], word) == 0)
            return (int)i;
    return -1;
}
