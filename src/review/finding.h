/* Parses the output of a reviewer, which is an agent or another tool, into findings. It drops those
 * that are malformed, outside the diff, too minor or reported before. postern-review calls it, and
 * the output is not trusted. This module does no I/O. */
#pragma once

#include "base/json.h"
#include "review/diff.h"
#include "text/markdown.h"

enum {
    FINGERPRINT_SIZE = 17
};

/* One finding. Its texts have passed markdown_clean(), but not yet markdown_sanitise(). */
typedef struct {
    const char *path;  /* as the diff has it */
    gint64 line;       /* 0 for the whole file */
    gint64 start_line; /* 0 unless it is a range */
    unsigned severity; /* an index into CONFIG_SEVERITIES */
    char *category;
    char *title;
    char *body;
    char *suggestion; /* replacement text for the lines, or NULL */
    bool anchored;    /* the diff shows its lines, so it can be an inline comment */
    /* Identifies the finding across reviews, even if its line moves. */
    char fingerprint[FINGERPRINT_SIZE];
} Finding;

/* The findings that are kept, and counts of those that are dropped. */
typedef struct {
    char *summary;
    GPtrArray *list; /* of Finding: the most severe first */
    json_t *reasons; /* an array of messages about the first few invalid findings */
    unsigned invalid;
    unsigned minor;    /* below the request's "min_severity" */
    unsigned repeated; /* given twice, or posted before */
    unsigned excess;   /* over the request's "max_findings" */
} Findings;

/* Parses `result`, the reviewer's output. `request` is a "check" request (see protocol.h), and must
 * outlive the findings. A bad finding is only counted; an error means that `result` is not a review
 * at all. */
Findings *findings_read(const json_t *request, const Patch *patch, const MarkdownRules *rules,
                        Span result, GError **error);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/* Returns the name of the finding's severity, such as "high". */
const char *finding_severity(const Finding *finding);
