/* A Remote identifies a git repository on another machine and, if that is GitHub, the URLs of its
 * API. Every part of Postern that names a repository parses it here, so that names compare alike.
 * This module also validates branch names. It accepts untrusted input, and does no I/O. */
#pragma once

#include "base/error.h"
#include "http/host.h"

#define REMOTE_DEFAULT_HOST "github.com"

enum {
    REMOTE_NAME_MAX = 100,   /* of an owner or a repository on GitHub */
    REMOTE_BRANCH_MAX = 244, /* GitHub takes 255 bytes, "refs/heads/" included */
};

typedef enum {
    REMOTE_OTHER,  /* plain git: no API, and no token */
    REMOTE_GITHUB, /* github.com, or a tenant of ghe.com: the API is at api.HOST */
    REMOTE_GHES,   /* Enterprise Server: the API is below /api on the same host */
} RemoteKind;

typedef struct {
    RemoteKind kind;
    Host host;
    uint16_t port;   /* of HTTPS; never 0 */
    char *authority; /* HOST, or HOST:PORT if that is not 443 */
    char *path;      /* "OWNER/NAME", or for REMOTE_OTHER the whole path; no ".git" at its end */
    /* `owner` and `name` are NULL for REMOTE_OTHER */
    char *owner;
    char *name;
    char *git_url; /* https://AUTHORITY/PATH, with ".git" if it is GitHub's or was written so */

    /* The remaining members are empty or NULL for REMOTE_OTHER. The API's port is `port`. */
    Host api_host;
    const char *rest_prefix;  /* "" or "/api/v3" */
    const char *graphql_path; /* "/graphql" or "/api/graphql" */
    char *rest_url;           /* with no final slash */
    char *graphql_url;
} Remote;

/* Parses OWNER/NAME, or any network form of a git URL (see origin.h). `github_host` is the setting
 * github.host, as HOST[:PORT], or NULL for github.com. It is the host of OWNER/NAME, and the one
 * host besides github.com that is treated as GitHub. An error never repeats a URL, which may hold a
 * password. */
Remote *remote_parse(const char *text, const char *github_host, GError **error);

Remote *remote_copy(const Remote *remote);
void remote_free(Remote *remote);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Remote, remote_free)

/* Returns an empty array of Remote that owns its members. */
GPtrArray *remote_list_new(void);

/* Returns the member of `remotes`, which may be NULL, that equals `remote`; or NULL. */
const Remote *remote_list_find(const GPtrArray *remotes, const Remote *remote);

/* Whether both name one repository. Letter case is ignored only on GitHub, since other hosts may
 * not ignore it. */
bool remote_equal(const Remote *a, const Remote *b);

/* Whether both have the same host and port. */
bool remote_same_host(const Remote *a, const Remote *b);

/* Whether `remote` is the GitHub repository `owner`/`name`. The spans may be untrusted. */
bool remote_is_named(const Remote *remote, Span owner, Span name);

/* Checks that `name` can safely follow "refs/heads/". It must be UTF-8, pass
 * git-check-ref-format(1) with --branch, and not look like an option, a full ref or an object
 * id. */
bool remote_check_branch(Span name, GError **error);
