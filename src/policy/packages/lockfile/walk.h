/* Scanners for the syntaxes that lockfiles and registry settings are written in. Each reports the
 * values of a document with the keys that lead to them, in one pass, and builds no tree: they run
 * before every start. Input is untrusted. No I/O. */
#pragma once

#include "base/span.h"

enum {
    WALK_DEPTH_MAX = 128
};

typedef struct Walk Walk;
struct Walk {
    Span rest;
    /* Keys and values borrow from the input, without their quotes and with their escapes. A member
     * of a list has an empty key. Two keys are the same occurrence if their `data` is equal. */
    Span keys[WALK_DEPTH_MAX];
    unsigned depth;
    void (*visit)(Walk *walk, Span value);
    void *data;
    const char *problem; /* why a scanner returned false; `rest` is where */
};

typedef bool (*WalkSyntax)(Walk *walk);

/* With comments and trailing commas, as Bun and Deno take it. */
bool walk_json(Walk *walk);

bool walk_toml(Walk *walk);

/* Block and flow collections. Anchors, tags and scalars over several lines are passed over. */
bool walk_yaml(Walk *walk);

/* yarn.lock, of Yarn 1 and of Berry. */
bool walk_yarn(Walk *walk);

/* Gemfile.lock. A heading is also reported, with an empty value. */
bool walk_bundler(Walk *walk);

/* The keys are the names of elements, and of an attribute. */
bool walk_xml(Walk *walk);

/* KEY=VALUE or KEY VALUE, as in .npmrc, .yarnrc and Java's properties. Colons divide a key. */
bool walk_settings(Walk *walk);

/* setup.cfg. The keys are the section and the name. Each line of a value is reported. */
bool walk_ini(Walk *walk);

/* pip's format. The key is an option, such as "--index-url", or else "requirement". */
bool walk_requirements(Walk *walk);

/* The key is the module, and the value its version with any "/go.mod". */
bool walk_go_sum(Walk *walk);

/* The string literals of a program. The keys are the last word before each open brace, and the
 * last word before the literal. */
bool walk_gradle(Walk *walk);
bool walk_ruby(Walk *walk);

/* bun.lockb. The key is "tarball" or "git". */
bool walk_bun_binary(Walk *walk);

/* Whether the keys are those of `pattern`, such as "packages * resolved", in any letter case.
 * "*" stands for one key, and a leading "**" for any number. */
bool walk_is_at(const Walk *walk, const char *pattern);

/* For the scanners. */

/* Is false. */
bool walk_fail(Walk *walk, const char *problem);

bool walk_push(Walk *walk, Span key);

/* Pushes the empty key of a list's member. */
bool walk_push_member(Walk *walk);

/* Reports a value under one more key. */
bool walk_report(Walk *walk, Span key, Span value);

/* Takes a line, and gives it without the white space at its end. False if none is left. */
bool walk_line(Walk *walk, Span *line);

/* The next byte, or NUL at the end. */
static inline char walk_peek(const Walk *walk)
{
    return walk->rest.len ? walk->rest.data[0] : '\0';
}

static inline Span walk_take(Walk *walk, size_t count)
{
    Span taken = {walk->rest.data, count};
    walk->rest = span_skip(walk->rest, count);
    return taken;
}

/* Takes `byte`, which is not NUL, if it comes next. */
static inline bool walk_accept(Walk *walk, char byte)
{
    bool found = walk_peek(walk) == byte;
    walk_take(walk, found);
    return found;
}

/* Takes all before the first of the bytes in `stops`, or all that is left. */
Span walk_until(Walk *walk, const char *stops);

/* Takes all up to and with `end`. *inside, unless NULL, is what came before it. */
bool walk_through(Walk *walk, const char *end, Span *inside);

/* Takes a string on one line, whose quote comes next. Backslashes escape only within "...". */
bool walk_quoted(Walk *walk, Span *text);

/* Takes spaces and tabs, and counts them. */
size_t walk_blanks(Walk *walk);

/* Takes white space, and comments from `comment` to the end of the line. */
void walk_space(Walk *walk, const char *comment);
