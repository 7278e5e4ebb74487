/* The dashboard's HTML, scripts and styles, which the build copies from web/ into the program.
 * api/pages.c serves them. */
#pragma once

#include "base/span.h"

typedef struct {
    const char *name; /* the file's name in web/ */
    Span bytes;
} Asset;

/* Every file. The array ends with an entry whose name is NULL. */
extern const Asset assets[];
