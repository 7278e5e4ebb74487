/* What the supervisor and postern-capture agree on.
 *
 *   postern-capture BASE MESSAGE SECONDS
 *
 * reads the touched paths on stdin, each ended by a NUL. It writes a pack to stdout, and the tip's
 * id to CAPTURE_TIP_FD; for no change it writes neither. To CAPTURE_LEFT_FD it writes, in decimal,
 * how many branches and stashes hold commits that it does not take. */
#pragma once

#define CAPTURE_PROGRAM "/.postern/capture"
#define CAPTURE_TREE "/.postern/tree"         /* the run's work tree */
#define CAPTURE_MANIFEST "/.postern/manifest" /* the index of the base */
#define CAPTURE_SCRATCH "/.postern/scratch"   /* empty, on disk */
#define CAPTURE_NOTES "/.postern/notes"       /* has these, from before the run: */
#define CAPTURE_NOTE_EXCLUDES "excludes"
#define CAPTURE_NOTE_INCLUDED "included" /* paths, each ended by a NUL */
#define CAPTURE_NOTE_AUTHOR "author"     /* "Name <address>" */
/* The commits that the run was given on a branch or as HEAD, one id a line. Tags are not listed. */
#define CAPTURE_NOTE_GIVEN "given"
/* The id of the commit whose files the checkout and the manifest hold, and a newline. */
#define CAPTURE_NOTE_CHECKOUT "checkout"

enum {
    CAPTURE_TIP_FD = 3,
    CAPTURE_LEFT_FD = 4,
    CAPTURE_LIST_BYTES_MAX = 256 * 1024 * 1024,
};
