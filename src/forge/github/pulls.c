#include "forge/github/pulls.h"

#include "forge/client.h"
#include "forge/github/token.h"

enum {
    ROUNDS = 3,
    BODY_CHARACTERS_MAX = 65536,
};

typedef struct {
    const Api *api;
    const char *branch;
    const char *base;
    const char *title;
    int draft;
    char *start; /* the two marks around our part of the body; Markdown shows neither */
    char *end;
    char *section; /* with the marks */
} Wanted;

static void wanted_clear(Wanted *wanted)
{
    g_free(wanted->start);
    g_free(wanted->end);
    g_free(wanted->section);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wanted, wanted_clear)

static const char *body_of(const json_t *pull)
{
    return json_get_text(pull, "body");
}

static bool is_open(const json_t *pull)
{
    return g_strcmp0(json_get_string(pull, "state"), "open") == 0;
}

/* Returns the branch's open pull request. Failing that, returns one of this run's that somebody has
 * closed, so that it is not opened anew; or else NULL. */
static const json_t *choose(const Wanted *wanted, const json_t *pulls)
{
    const json_t *closed = NULL;
    for (size_t i = 0; i < json_array_size(pulls); i++) {
        const json_t *pull = json_array_get(pulls, i), *head = json_object_get(pull, "head");
        const char *from = json_get_string(json_object_get(head, "repo"), "full_name");
        if (g_strcmp0(json_get_string(head, "ref"), wanted->branch) != 0 ||
            !span_is_caseless(span_of(from ?: ""), wanted->api->remote->path))
            continue;
        if (is_open(pull))
            return pull;
        if (strstr(body_of(pull), wanted->start))
            closed = pull;
    }
    return closed;
}

static char *merge_body(const Wanted *wanted, const char *body)
{
    const char *start = strstr(body, wanted->start);
    const char *end = start ? strstr(start, wanted->end) : NULL;
    if (!end)
        return g_strconcat(body, *body ? "\n\n" : "", wanted->section, NULL);
    return g_strdup_printf("%.*s%s%s", (int)(start - body), body, wanted->section,
                           end + strlen(wanted->end));
}

static json_t *describe(const json_t *pull, const char *action)
{
    return json_pack("{s:s*, s:I, s:s?, s:s}", "base",
                     json_get_string(json_object_get(pull, "base"), "ref"), "number",
                     json_get_integer(pull, "number"), "url", json_get_string(pull, "html_url"),
                     "action", action);
}

/* *action is what was last tried, so it is what was done if the reply alone was lost. */
static json_t *try_once(const Wanted *wanted, const char **action, bool *may_repeat, GError **error)
{
    const Api *api = wanted->api;
    g_autofree char *head = g_strconcat(api->remote->owner, ":", wanted->branch, NULL);
    g_autofree char *escaped = g_uri_escape_string(head, NULL, FALSE);
    g_autofree char *list_path = api_path(api, "/pulls?state=all&head=%s", escaped);
    g_autoptr(json_t) pulls = api_list(api, list_path, NULL, error);
    if (!pulls)
        return NULL;
    const json_t *pull = choose(wanted, pulls);
    g_autofree char *body = merge_body(wanted, body_of(pull));
    if (pull && (!is_open(pull) || g_str_equal(body, body_of(pull)) ||
                 g_utf8_strlen(body, -1) > BODY_CHARACTERS_MAX))
        return describe(pull, *action);

    *action = pull ? "updated" : "opened";
    g_autofree char *path = pull ? api_path(api, "/pulls/%lld", json_get_integer(pull, "number"))
                                 : api_path(api, "/pulls");
    json_t *fields =
        pull ? json_pack("{s:s}", "body", body)
             : json_pack("{s:s, s:s, s:s, s:s, s:b}", "head", wanted->branch, "base", wanted->base,
                         "title", wanted->title, "body", body, "draft", wanted->draft);
    g_autoptr(json_t) reply = api_call(api, pull ? "PATCH" : "POST", path, fields, NULL, error);
    *may_repeat = !reply && ((*error)->code == ERROR_NO_ANSWER || (*error)->code == ERROR_EXISTS);
    return reply ? describe(reply, *action) : NULL;
}

json_t *pulls_ensure(const NetSettings *net, const json_t *request, GError **error)
{
    g_auto(Wanted) wanted = {0};
    const char *body, *run;
    if (!json_take((json_t *)request, error, "{s:s, s:s, s:s, s:s, s:b, s:s}", "branch",
                   &wanted.branch, "base", &wanted.base, "title", &wanted.title, "body", &body,
                   "draft", &wanted.draft, "run", &run))
        return NULL;
    g_autoptr(Remote) remote = net_settings_remote(net, request, error);
    g_autoptr(Token) token = remote ? token_get_one(net, remote, PURPOSE_PULLS, error) : NULL;
    if (!token)
        return NULL;
    wanted.api = &token->api;
    wanted.start = g_strdup_printf("[postern-%s]: # (start)", run);
    wanted.end = g_strdup_printf("[postern-%s-end]: # (end)", run);
    wanted.section = g_strjoin("\n\n", wanted.start, body, wanted.end, NULL);
    const char *action = "unchanged";
    for (unsigned round = 1;; round++) {
        bool may_repeat = false;
        g_autoptr(GError) cause = NULL;
        json_t *result = try_once(&wanted, &action, &may_repeat, &cause);
        if (cause && (!may_repeat || round == ROUNDS))
            g_propagate_error(error, g_steal_pointer(&cause));
        if (result || !cause)
            return result;
    }
}
