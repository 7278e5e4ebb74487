/* The secret scanner's rules, as C tables. Each rule describes one format of secret, such as a
 * GitHub token. rules_compile.c generates the tables from data/secret-rules.json during the build.
 * The scanner looks for a rule's keywords first, and tries its pattern only where one starts. */
#pragma once

#include "base/span.h"

#include <stdint.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define RULE_PATTERN_OPTIONS (PCRE2_ANCHORED | PCRE2_NEVER_UTF)

typedef struct {
    const char *what;           /* for messages, such as "a GitHub token" */
    const char *pattern;        /* a PCRE2 pattern; the secret is what it matches */
    double entropy;             /* a match with fewer bits per byte is no secret */
    bool (*check)(Span secret); /* one of checks.h, or NULL */
    bool generic;               /* a match is dropped if a more specific rule matches there too */
} SecretRule;

typedef struct {
    uint32_t rule; /* an index into secret_rules */
    uint32_t len;
    const char *text;
    bool caseless;
} SecretKeyword;

extern const SecretRule secret_rules[];
extern const size_t secret_rule_count;

/* A serialised Vectorscan database, whose match ids index secret_keywords. */
extern const SecretKeyword secret_keywords[];
extern const unsigned secret_keyword_count;
extern const unsigned char secret_database[];
extern const size_t secret_database_len;
