/* Finds secrets in bytes: the formats of data/secret-rules.json, and values known beforehand.
 * No I/O. A scanner serves one thread; make one for each. */
#pragma once

#include "base/error.h"
#include "base/span.h"

enum {
    SCANNER_NESTING_MAX = 3, /* encodings around one secret */
    SCANNER_WINDOW_BYTES = 1 << 20,
    SCANNER_MARGIN_BYTES = 32 << 10,
};

typedef struct {
    const char *what; /* "a GitHub token", "the value of NAME" */
    Span secret;      /* decoded; valid during the call */
    size_t line;      /* from 1 */
    size_t start;     /* where it stands, encoded, in the bytes that were given */
    size_t end;
} ScanHit;

/* Called in the order of the text. May use the scanner itself. */
typedef void ScanVisit(const ScanHit *hit, void *data);

typedef struct Scanner Scanner;

/* `secrets`, an array of Secret or NULL, must outlive the scanner. */
Scanner *scanner_new(const GPtrArray *secrets, GError **error);
void scanner_free(Scanner *scanner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scanner, scanner_free)

/* Reads `bytes` as they are and through the views of decode.h. False if any part could not be
 * searched. */
bool scanner_scan(Scanner *scanner, Span bytes, ScanVisit *visit, void *data, GError **error);

/* A piece of a longer text. Unless the text ends there, `bytes` has a margin on either side. */
typedef struct {
    Span bytes;
    size_t start;
    size_t end;
    size_t line; /* at `start` */
} ScanWindow;

/* Visits the secrets that start in the piece. If a margin follows, `start` and `line` move on to
 * the piece's end. */
bool scanner_scan_window(Scanner *scanner, ScanWindow *window, ScanVisit *visit, void *data,
                         GError **error);

/* `text` with "[redacted]" for each secret, or for all of it if it cannot be searched. */
GString *scanner_redact(Scanner *scanner, Span text);
