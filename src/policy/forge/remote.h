/* A repository on another machine, and the names of its branches. Pure. */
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
    char *owner;     /* these two are NULL for REMOTE_OTHER */
    char *name;
    char *git_url; /* https://AUTHORITY/PATH, with ".git" if it is GitHub's or was written so */

    /* Empty, 0 or NULL for REMOTE_OTHER. The API's port is `port`. */
    Host api_host;
    const char *rest_prefix;  /* "" or "/api/v3" */
    const char *graphql_path; /* "/graphql" or "/api/graphql" */
    char *rest_url;           /* with no final slash */
    char *graphql_url;
} Remote;

/* From OWNER/NAME, or any network form of a git URL (see origin.h). `github_host` is the setting
 * github.host, HOST[:PORT], or NULL for github.com. It says where OWNER/NAME is, and which host
 * besides github.com is GitHub. An error never repeats a URL, which may hold a password. */
Remote *remote_parse(const char *text, const char *github_host, GError **error);

Remote *remote_copy(const Remote *remote);
void remote_free(Remote *remote);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Remote, remote_free)

/* An array of Remote that owns its members. */
GPtrArray *remote_list_new(void);

/* The member that is equal to `remote`, or NULL. */
const Remote *remote_list_find(const GPtrArray *remotes, const Remote *remote);

/* GitHub ignores letter case in names; other hosts may not. */
bool remote_equal(const Remote *a, const Remote *b);
bool remote_same_host(const Remote *a, const Remote *b);

/* Whether it is GitHub's OWNER/NAME. The spans are untrusted. */
bool remote_is_named(const Remote *remote, Span owner, Span name);

/* Whether `name` can follow "refs/heads/": git-check-ref-format(1) with --branch, in UTF-8, and
 * nothing that could be taken for an option, a full ref or an object's name. */
bool remote_check_branch(Span name, GError **error);
