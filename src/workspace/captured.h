/* What postern-capture reports of a run (capture.h). All of it is untrusted. */
#pragma once

#include "base/error.h"
#include "workspace/capture.h"

typedef struct {
    const char *type;
    const char *name;
    const char *value;
    CaptureLineType code;
} CapturedLine;

typedef struct {
    const char *kind;
    const char *name;
    const char *tip; /* a well-formed id; NULL for no change */
    bool is_leftover;
    bool has_moved;
    GArray *flaws; /* of CapturedLine: halfway, large and inexact */
} CapturedResult;

/* The strings borrow from `report`. */
typedef struct {
    GString *report;
    CapturedResult change; /* it has a kind and a name if another result became the change */
    GArray *others;        /* of CapturedResult */
    bool is_set_aside;
    GArray *fetched; /* these three are of CapturedLine */
    GArray *files;   /* those to keep; the type is their kind */
    GArray *not_kept;
} Captured;

/* Takes `report`. */
Captured *captured_parse(GString *report, GError **error);
void captured_free(Captured *captured);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Captured, captured_free)
