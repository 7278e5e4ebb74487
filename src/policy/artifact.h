/* What may be kept as an artifact: an image or a video in a format that holds no script. Pure. */
#pragma once

#include "base/span.h"

enum {
    ARTIFACT_BYTES_MAX = 32 << 20,
    ARTIFACT_NAME_BYTES_MAX = 200,
    ARTIFACTS_MAX = 100, /* of one run, as is the next */
    ARTIFACTS_BYTES_MAX = 128 << 20,
};

/* The media type that a file's first bytes show, or NULL. Its name says nothing. */
const char *artifact_type(Span start);
