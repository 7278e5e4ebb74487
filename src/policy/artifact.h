/* Says which files may be kept as a run's artifacts, such as screenshots that people later open in
 * a browser. The files come from the sandbox and are not trusted, so only images and videos in
 * formats that cannot hold a script are accepted. Code that stores or serves an artifact calls this
 * module, which does no I/O. */
#pragma once

#include "base/span.h"

enum {
    ARTIFACT_BYTES_MAX = 32 << 20, /* the size of one file */
    ARTIFACT_NAME_BYTES_MAX = 200,
    ARTIFACTS_MAX = 100,             /* the number of files of one run */
    ARTIFACTS_BYTES_MAX = 128 << 20, /* the total size of one run's files */
};

/* Returns the media type, such as "image/png", of a file whose first bytes are `start`, or NULL if
 * the format is not accepted. The file's name is deliberately not consulted. */
const char *artifact_type(Span start);
