/* Reads the user's own git repository from the host: where its parts are, and the settings that
 * Postern needs. The workspace, apply and several commands use it. The repository's config is
 * trusted, because no run can write it. */
#pragma once

#include "base/git.h"

typedef struct {
    char *root; /* the top of the work tree; all these paths are absolute */
    char *git_dir;
    char *common_dir; /* the git directory that all worktrees share */
    char *objects_dir;
    char *origin; /* the remote `origin` as an HTTPS URL with no credential, or NULL */
    bool sha256;  /* object ids are SHA-256 */
    bool partial; /* it is a partial clone, and may lack objects */
    /* It is Postern's mirror of a remote repository, so its branches are the origin's.
     * repository_open() leaves this false, for the caller to set. */
    bool is_mirror;
    char *shallow; /* the text of the `shallow` file, or NULL */
    char *sparse;  /* the patterns of a sparse checkout, or NULL */
    /* Each setting's name, as `git config --list` prints it, to its value. */
    GHashTable *config;
    GString *conversion; /* the settings that can change how git stores a file, as text */
} Repository;

/* Returns a Git that runs in `dir` with the user's config and environment, except that it fetches
 * nothing and ignores replacement objects. */
Git repository_git(const char *dir);

/* Arguments to put before a git subcommand, so that it runs none of the user's hooks. */
#define REPOSITORY_NO_HOOKS "-c", "core.hooksPath=/dev/null"

/* Fails if git, started in the canonical path `dir`, would find a bare repository. A commit cannot
 * contain a .git, but it can contain a bare repository, whose config could name an origin, a work
 * tree and programs to run. */
bool repository_check_discovery(const char *dir, GError **error);

/* Opens the repository whose work tree contains `dir`. */
Repository *repository_open(const char *dir, GError **error);
void repository_free(Repository *repository);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repository, repository_free)

/* The part of a canonical `path` below the top of the work tree; NULL if it is not below it. */
const char *repository_relative(const Repository *repository, const char *path);

/* The value of the git setting `name`, or NULL if it is not set. */
const char *repository_setting(const Repository *repository, const char *name);

/* Whether the git setting `name` is set to true. */
bool repository_flag(const Repository *repository, const char *name);

/* The ref that the symbolic ref `name` points to, or NULL. */
char *repository_symbolic_ref(const Repository *repository, const char *name);

/* Makes the path in a setting's `value` absolute. "~/" is the home directory, and a relative path
 * starts from `dir`. */
char *repository_expand_path(const char *dir, const char *value);

/* The text of the user's global ignore file, followed by info/exclude, so that the latter wins. */
char *repository_excludes(const Repository *repository, GError **error);

/* The text of the user's global attributes file, followed by info/attributes. */
char *repository_attributes(const Repository *repository, GError **error);

/* The name that the user commits under, or "Postern". It has no "<", ">" or line break. */
char *repository_user_name(const Repository *repository);

/* The user's address in commits, or "postern@localhost". It has no "<", ">" or line break. */
char *repository_user_email(const Repository *repository);
