/* Sanitises untrusted Markdown so that it is harmless where GitHub renders it. postern-text and
 * postern-review call it on text that an agent wrote. It does no I/O. Parsing crafted text takes
 * time that grows with the square of its length, so call it only under a CPU limit.
 *
 * The text is parsed with GitHub's own parser, changed as a tree, printed, and parsed again to
 * check the result. If the check keeps failing, the whole text is shown as a block of code. */
#pragma once

#include "base/span.h"

enum {
    /* GitHub's limit in characters; Postern counts bytes */
    MARKDOWN_BODY_MAX = 65536,
    MARKDOWN_TITLE_MAX = 256,
    MARKDOWN_LIMIT_MIN = 64,
};

typedef struct {
    /* URL prefixes that may stay links; may be NULL */
    char *const *links;
    /* Returns `text` with its secrets replaced. It is given `data`, and may be NULL. */
    GString *(*redact)(void *data, Span text);
    void *data;
} MarkdownRules;

/* Returns `text` with no raw HTML, image or @mention, and with no link that `rules` does not allow.
 * The result has at most `limit` bytes, and `limit` must be at least MARKDOWN_LIMIT_MIN. Every
 * block in it is closed, so it can be joined to other text with a blank line. */
char *markdown_sanitise(const MarkdownRules *rules, Span text, size_t limit);

/* Returns `text` as one clean line of at most `limit` bytes, with its @mentions disabled. It is for
 * places that do not render Markdown, such as a title. */
char *markdown_line(const MarkdownRules *rules, Span text, size_t limit);

/* Returns `text` as one clean line of at most `limit` bytes, but leaves its @mentions. It is for a
 * line that will still pass through markdown_sanitise(). */
char *markdown_clean_line(const MarkdownRules *rules, Span text, size_t limit);

/* Returns `text` "clean": valid UTF-8 with LF line ends, with secrets redacted, and with no other
 * control character but tab, and no bidirectional or Unicode tag character. */
GString *markdown_clean(const MarkdownRules *rules, Span text);

/* Returns `code`, which must be clean, in a fenced block that nothing in it can close. `info` is
 * the word after the opening fence. */
char *markdown_fence(const char *info, const char *code);

/* Returns `code`, which must be clean and one line, as an inline code span. */
char *markdown_span(const char *code);

/* Returns what a reader sees of the Markdown `text`, with escapes and emphasis undone. */
char *markdown_to_plain(const char *text);
