/* `postern export`: copies a file or directory that a run left outside its change, such as ignored
 * build output, to where the user wants it. kept.h stored those files. They are untrusted, so they
 * are scanned for secrets first; and special files, anything called .git, and symlinks that lead
 * out of the copy are left out. */
#pragma once

#include "base/json.h"
#include "model/observer.h"
#include "model/record.h"

/* The most that is scanned. Holes in sparse files count, since the scanner reads them. */
#define EXPORT_SCAN_BYTES_MAX (1ULL << 30)

typedef struct {
    const char *state;
    const Record *record;
    const char *path;        /* what to export, as the user typed it; see export_path.h */
    const char *destination; /* the path of the copy, or an existing directory to put it in */
    bool force;              /* export despite a secret or a failed scan, and overwrite files */
    const Observer *observer;
} ExportRequest;

/* Starts zeroed. After a failure, the fields that were known by then are set. */
typedef struct {
    char *path;       /* what was exported, from the top of the repository */
    char *target;     /* the path of the copy */
    json_int_t files; /* how many files and symlinks it has */
    json_t *scan;     /* the scanner's report; its verdict is "error" if there was no scan */
    json_t *left_out; /* [{"path", "reason"}] */
} ExportResult;

/* Makes the copy. The error has the code ERROR_REFUSED if the content may not be exported, and
 * ERROR_CONFLICT if a file is in the way. In both cases nothing has been written. */
bool export_files(const ExportRequest *request, ExportResult *result, GError **error);

void export_result_clear(ExportResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExportResult, export_result_clear)
