/* Scanners for the syntaxes in which lockfiles and registry settings are written. They are called
 * through document_walk(), on a repository's files, which are not trusted. They do no I/O.
 *
 * A scanner makes one pass over walk->rest, and calls walk->visit for each value. During that call,
 * walk->keys holds the keys that lead to the value: for {"a": {"b": 1}}, the value 1 has the keys a
 * and b. No tree is built, because scanning delays the start of a run. A scanner returns false if
 * the text is malformed. */
#pragma once

#include "base/span.h"

enum {
    WALK_DEPTH_MAX = 128
};

typedef struct Walk Walk;
struct Walk {
    Span rest; /* the input that has not been read yet */
    /* Keys and values point into the input. Their quotes are removed, but their escapes are not
     * undone. A member of a list has an empty key. Two keys with equal `data` are the same
     * occurrence in the file. */
    Span keys[WALK_DEPTH_MAX];
    unsigned depth; /* the number of keys in use */
    void (*visit)(Walk *walk, Span value);
    bool wants_long_strings; /* TOML's triple-quoted strings are visited too */
    void *data;              /* for the caller's use */
    const char *problem;     /* why a scanner returned false; `rest` is then at the fault */
};

typedef bool (*WalkSyntax)(Walk *walk);

/* Scans JSON, and accepts comments and trailing commas as Bun and Deno do. */
bool walk_json(Walk *walk);

bool walk_toml(Walk *walk);

/* Scans YAML's block and flow collections. Anchors, tags and scalars that span lines are
 * skipped. */
bool walk_yaml(Walk *walk);

/* Scans yarn.lock, of Yarn 1 and of later versions (Berry). */
bool walk_yarn(Walk *walk);

/* Scans Gemfile.lock. A heading is also reported, with an empty value. */
bool walk_bundler(Walk *walk);

/* Scans XML. The keys are the names of the open elements, and last that of an attribute, if the
 * value is an attribute's. */
bool walk_xml(Walk *walk);

/* Scans lines of KEY=VALUE or KEY VALUE, as in .npmrc, .yarnrc and Java's properties. A key with
 * colons is reported as several keys. */
bool walk_settings(Walk *walk);

/* Scans setup.cfg. The keys are the section and the name. Each line of a value is reported
 * separately. */
bool walk_ini(Walk *walk);

/* Scans pip's requirements format. The key is an option, such as "--index-url", or else
 * "requirement". */
bool walk_requirements(Walk *walk);

/* Scans go.sum. The key is the module, and the value is its version with any "/go.mod". */
bool walk_go_sum(Walk *walk);

/* These two report the string literals of a Gradle script or a Ruby program. The keys are the last
 * word before each open brace, and then the last word before the literal. */
bool walk_gradle(Walk *walk);
bool walk_ruby(Walk *walk);

/* Scans the binary bun.lockb. The values are URLs, and the key is "tarball" or "git". */
bool walk_bun_binary(Walk *walk);

/* Whether the current keys match `pattern`, such as "packages * resolved", in any letter case. "*"
 * stands for one key, and a leading "**" for any number of keys. */
bool walk_is_at(const Walk *walk, const char *pattern);

/* The remaining functions are for writing scanners. To "consume" is to remove from walk->rest. */

/* Sets walk->problem, and returns false. */
bool walk_fail(Walk *walk, const char *problem);

/* Adds `key` to the current keys. Fails past WALK_DEPTH_MAX. */
bool walk_push(Walk *walk, Span key);

/* Pushes the empty key of a list's member. */
bool walk_push_member(Walk *walk);

/* Visits `value` with `key` added to the current keys for that call. */
bool walk_report(Walk *walk, Span key, Span value);

/* Consumes a line, and sets *line to it without the white space at its end. Returns false if no
 * input is left. */
bool walk_line(Walk *walk, Span *line);

/* Returns the next byte without consuming it, or NUL at the end. */
static inline char walk_peek(const Walk *walk)
{
    return walk->rest.len ? walk->rest.data[0] : '\0';
}

/* Consumes `count` bytes, which must be there, and returns them. */
static inline Span walk_take(Walk *walk, size_t count)
{
    Span taken = {walk->rest.data, count};
    walk->rest = span_skip(walk->rest, count);
    return taken;
}

/* Consumes `byte`, which is not NUL, if it comes next. Returns whether it did. */
static inline bool walk_accept(Walk *walk, char byte)
{
    bool found = walk_peek(walk) == byte;
    walk_take(walk, found);
    return found;
}

/* Consumes and returns everything before the first byte that is in `stops`, or all that is left. */
Span walk_until(Walk *walk, const char *stops);

/* Consumes everything up to and including `end`, and fails if that is missing. Unless `inside` is
 * NULL, it is set to what came before `end`. */
bool walk_through(Walk *walk, const char *end, Span *inside);

/* Consumes a one-line string whose opening quote comes next, and sets *text to its content. A
 * backslash escapes only between double quotes. */
bool walk_quoted(Walk *walk, Span *text);

/* Consumes spaces and tabs, and returns how many. */
size_t walk_blanks(Walk *walk);

/* Consumes white space, and comments that run from the marker `comment` to the end of the line. */
void walk_space(Walk *walk, const char *comment);
