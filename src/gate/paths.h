/* The gate's rules on which paths a change may not touch: those of data/protected-paths.json, and
 * those that the configuration adds. Paths are untrusted. No I/O.
 *
 * A pattern is like a line of .gitignore. With a slash before its end it starts at the top of the
 * repository, and otherwise it matches at any depth. It covers all that is below what it matches.
 * `*` and `?` stay within one name, and `**` is any number of directories. */
#pragma once

#include "base/error.h"

typedef enum {
    PATH_ILLEGAL, /* leaves the work tree or enters .git; no pattern exempts it */
    PATH_GITHUB,  /* GitHub acts on it, as on a workflow */
    PATH_PROTECTED,
    PATH_SECRET_FILE, /* its name is that of a file for secrets */
    PATH_FREE,        /* no rule applies */
} PathClass;

typedef struct {
    PathClass class;
    const char *what; /* "a CI definition"; NULL if the path is free */
} PathVerdict;

typedef struct PathRules PathRules;

/* The built-in rules, with the patterns in `protect` added and those in `unprotect` exempted.
 * Either list may be NULL. */
PathRules *path_rules_new(char *const *protect, char *const *unprotect, GError **error);
void path_rules_free(PathRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathRules, path_rules_free)

/* Also protects the paths that match `patterns`, even if `unprotect` matches them. Only a match in
 * `approved` exempts such a path. */
void path_rules_require_approval(PathRules *rules, char *const *patterns, char *const *approved);

/* Judges every file that `path` could name on Linux, macOS or Windows. If `is_link`, the path is
 * also protected where the link could take the place of a directory that holds a protected path. */
PathVerdict path_judge(const PathRules *rules, const char *path, bool is_link);

/* Whether `path` matches a pattern of `unprotect`. */
bool path_is_unprotected(const PathRules *rules, const char *path);
bool path_is_lockfile(const PathRules *rules, const char *path);

/* A canonical spelling of one file name. Names that some file system takes for the same file, such
 * as "A.txt" and "a.txt.", get the same spelling. */
char *path_fold_name(const char *name);

/* Whether some filesystem takes `name` for .git. */
bool path_name_is_git(const char *name);
