/* The user's own repository: where it is, and the few settings that Postern needs of it. */
#pragma once

#include "base/git.h"

typedef struct {
    char *root;
    char *git_dir;
    char *common_dir; /* differs from `git_dir` in a linked work tree */
    char *objects_dir;
    char *origin; /* as origin_https_url() gives it, or NULL */
    bool sha256;
    bool partial;
    bool is_mirror;      /* its branches are the origin's; set by whoever knows */
    char *shallow;       /* the text of the `shallow` file, or NULL */
    char *sparse;        /* the patterns of a sparse checkout, or NULL */
    GHashTable *config;  /* names are as `git config --list` prints them */
    GString *conversion; /* the settings that can change how git stores a file, as text */
} Repository;

/* Git as the user has set it up, in `dir`. It fetches nothing and sees no replacement object. */
Git repository_git(const char *dir);

/* Ahead of a subcommand: none of the user's hooks runs on Postern's account. */
#define REPOSITORY_NO_HOOKS "-c", "core.hooksPath=/dev/null"

/* A commit cannot hold a .git, but it can hold a bare repository, whose config names an origin, a
 * work tree and programs to run. Fails if git would find one from the canonical `dir`. */
bool repository_check_discovery(const char *dir, GError **error);

Repository *repository_open(const char *dir, GError **error);
void repository_free(Repository *repository);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repository, repository_free)

/* The part of a canonical `path` below the top of the work tree; NULL if it is not below it. */
const char *repository_relative(const Repository *repository, const char *path);

/* NULL if it is not set. */
const char *repository_setting(const Repository *repository, const char *name);
bool repository_flag(const Repository *repository, const char *name);

/* The ref that the symbolic ref `name` points to, or NULL. */
char *repository_symbolic_ref(const Repository *repository, const char *name);

/* The absolute path that a setting's value names, if relative ones start from `dir`. */
char *repository_expand_path(const char *dir, const char *value);

/* The user's global rules followed by the repository's private ones, which is their rank. */
char *repository_excludes(const Repository *repository, GError **error);
char *repository_attributes(const Repository *repository, GError **error);

/* What the user commits as, or a stand-in. Neither has a character that an identity cannot hold. */
char *repository_user_name(const Repository *repository);
char *repository_user_email(const Repository *repository);
