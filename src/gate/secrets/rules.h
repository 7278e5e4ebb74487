/* data/secret-rules.json, as rules_compile.c writes it out during the build. */
#pragma once

#include "base/span.h"

#include <stdint.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define RULE_PATTERN_OPTIONS (PCRE2_ANCHORED | PCRE2_NEVER_UTF)

typedef struct {
    const char *what;
    const char *pattern;        /* tried where a keyword starts; the secret is what it matches */
    double entropy;             /* the least, in bits a byte, that tells a secret from a stand-in */
    bool (*check)(Span secret); /* one of checks.h, or NULL */
    bool generic;               /* gives way to a rule that can say more */
} SecretRule;

typedef struct {
    uint32_t rule;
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
