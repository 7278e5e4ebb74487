/* The dashboard's files, as they are in web/. */
#pragma once

#include "base/span.h"

typedef struct {
    const char *name;
    Span bytes;
} Asset;

/* Ends with a zeroed one. */
extern const Asset assets[];
