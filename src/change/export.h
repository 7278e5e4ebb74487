/* Copies a run's kept file or directory to where the user wants it. The files are untrusted. */
#pragma once

#include "base/json.h"
#include "model/observer.h"
#include "model/record.h"

#define EXPORT_SCAN_BYTES_MAX (1ULL << 30) /* holes count, since the scanner reads them */

typedef struct {
    const char *state;
    const Record *record;
    const char *path;        /* as export_path_find() takes it */
    const char *destination; /* a directory gets the copy inside it */
    bool force;              /* past findings, the lack of a scan, and files that are in the way */
    const Observer *observer;
} ExportRequest;

/* Starts zeroed. After a failure, it has what was learnt until then. */
typedef struct {
    char *path;
    char *target;
    json_int_t files;
    json_t *scan;     /* the scanner's report; its verdict is "error" if there was no scan */
    json_t *left_out; /* [{"path", "reason"}] */
} ExportResult;

/* A refusal has the code ERROR_REFUSED or ERROR_CONFLICT, and has written nothing. */
bool export_files(const ExportRequest *request, ExportResult *result, GError **error);

void export_result_clear(ExportResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExportResult, export_result_clear)
