/* The secret scanner, which the gate and postern-scan use. It searches untrusted bytes for the
 * formats in data/secret-rules.json and for values that are known beforehand, also where they are
 * encoded (decode.h). It does no I/O. A Scanner is not thread-safe. */
#pragma once

#include "base/error.h"
#include "base/span.h"

enum {
    SCANNER_NESTING_MAX = 3, /* how many layers of encoding it sees through */
    SCANNER_WINDOW_BYTES = 1 << 20,
    SCANNER_MARGIN_BYTES = 32 << 10,
};

typedef struct {
    const char *what; /* "a GitHub token", "the value of NAME" */
    Span secret;      /* decoded; valid only during the callback */
    size_t line;      /* from 1 */
    size_t start;     /* the offsets of its encoded form in the bytes that were given */
    size_t end;
} ScanHit;

/* Called for each secret, in the order of the text. The callback may itself use the scanner. */
typedef void ScanVisit(const ScanHit *hit, void *data);

typedef struct Scanner Scanner;

/* `secrets` has the known values to look for, as an array of Secret, or is NULL. It must outlive
 * the scanner. */
Scanner *scanner_new(const GPtrArray *secrets, GError **error);
void scanner_free(Scanner *scanner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scanner, scanner_free)

/* Calls `visit` for each secret in `bytes`. Returns false if any part could not be searched. */
bool scanner_scan(Scanner *scanner, Span bytes, ScanVisit *visit, void *data, GError **error);

/* One piece of a text that is too long to hold at once. The piece is `start` to `end` within
 * `bytes`. Around it, `bytes` has a margin of the neighbouring text, so that a secret that crosses
 * a boundary is still found. */
typedef struct {
    Span bytes;
    size_t start;
    size_t end;
    size_t line; /* at `start` */
} ScanWindow;

/* Calls `visit` for each secret that starts in the piece. If a margin follows the piece, moves
 * window->start and window->line on to its end. */
bool scanner_scan_window(Scanner *scanner, ScanWindow *window, ScanVisit *visit, void *data,
                         GError **error);

/* A copy of `text` with "[redacted]" in place of each secret, or of all of it if the search
 * fails. */
GString *scanner_redact(Scanner *scanner, Span text);
