#include "../base/rows.h"
#include "access.h"
#include "door/route.h"

typedef struct {
    const char *name;
    const char *method;
    const char *host;
    const char *target;
    DoorOperation operation;
} Row;

#define WEB "github.com"
#define API "api.github.com"

static const Row rows[] = {
    {"refs", "GET", WEB, "/acme/app.git/info/refs?service=git-upload-pack", DOOR_FETCH},
    {"bare-and-capitals", "POST", WEB, "/ACME/App/git-upload-pack", DOOR_FETCH},
    {"push-refs", "GET", WEB, "/acme/app/info/refs?service=git-receive-pack", DOOR_REFS},
    {"push", "POST", WEB, "/acme/app.git/git-receive-pack", DOOR_PUSH},
    {"longer-name", "POST", WEB, "/acme/app2/git-upload-pack", DOOR_PUBLIC},
    {"wiki", "POST", WEB, "/acme/app.wiki.git/git-receive-pack", DOOR_REFUSED},
    {"dumb", "GET", WEB, "/acme/app.git/info/refs", DOOR_PUBLIC},
    {"lfs", "POST", WEB, "/acme/app.git/info/lfs/objects/batch", DOOR_REFUSED},
    {"web-form", "POST", WEB, "/acme/app/issues", DOOR_REFUSED},
    {"repository", "GET", API, "/repos/acme/app", DOOR_REST},
    {"contents", "GET", API, "/repos/acme/app/contents/a/b%20c?ref=x", DOOR_REST},
    {"escaped-dots", "GET", API, "/repos/acme/app/contents/..%2f..%2f..%2fother", DOOR_PUBLIC},
    {"escaped-fork", "GET", API, "/repos/acme/app/compare/a...b%3Ac", DOOR_PUBLIC},
    {"timeline", "GET", API, "/repos/acme/app/issues/1/timeline", DOOR_PUBLIC},
    {"archive", "GET", API, "/repos/acme/app/tarball/main", DOOR_PUBLIC},
    {"protection", "GET", API, "/repos/acme/app/branches/main/protection", DOOR_PUBLIC},
    {"by-number", "GET", API, "/repositories/1/issues", DOOR_PUBLIC},
    {"commit", "PUT", API, "/repos/acme/app/contents/a", DOOR_REFUSED},
    {"in-disguise", "POST", API, "/repos/a/b/contents/git-upload-pack", DOOR_REFUSED},
    {"graphql", "POST", API, "/graphql", DOOR_GRAPHQL},
    {"graphql-query", "POST", API, "/graphql?query=x", DOOR_REFUSED},
    {"uploads", "POST", "uploads.github.com", "/repos/acme/app/releases/1/assets", DOOR_REFUSED},
    {"packages", "POST", "npm.pkg.github.com", "/-/npm/v1/security/audits", DOOR_ELSEWHERE},
    {"other-push", "POST", "forge.test", "/a/b.git/git-receive-pack", DOOR_PUSH},
    {"other-case", "POST", "forge.test", "/A/b.git/git-receive-pack", DOOR_REFUSED},
    {"other-page", "POST", "forge.test", "/api/v4/x", DOOR_ELSEWHERE},
};

static void check(const void *data)
{
    const Row *row = data;
    g_autoptr(Access) access = sample_access();
    g_autoptr(GError) error = NULL;
    Host host;
    host_parse(span_of(row->host), &host);
    DoorRoute route =
        door_route(access, &host, PORT_HTTPS, span_of(row->method), span_of(row->target), &error);
    g_assert_cmpint(route.operation, ==, row->operation);
    g_assert_cmpint(error != NULL, ==,
                    row->operation == DOOR_REFUSED || row->operation == DOOR_PUBLIC);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/route", rows, check);
    return g_test_run();
}
