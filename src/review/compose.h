/* Turns a reviewer's checked findings into the body and inline comments of a GitHub review, and
 * into a list for the terminal and SARIF. It runs in postern-review, and sanitises all Markdown
 * that it returns, since the findings are not trusted. This module does no I/O. */
#pragma once

#include "review/finding.h"

/* Returns the answer to `request`, a "check" request; protocol.h describes both. */
json_t *compose_review(const json_t *request, const Findings *findings, const MarkdownRules *rules);
