#include "run/monitor/github/api_writes.h"

#include "publish/pull_text.h"
#include "state/ledger.h"

#define LOCATE                                                                             \
    "query($ids:[ID!]!){nodes(ids:$ids){__typename id ...on Repository{nameWithOwner} "    \
    "...on Issue{repository{nameWithOwner}} ...on PullRequest{repository{nameWithOwner}} " \
    "...on Label{repository{nameWithOwner}}}}"

static const Remote *remote_of(const ApiContext *context, const json_t *node)
{
    const char *name =
        json_get_string(json_object_get(node, "repository") ?: node, "nameWithOwner");
    const GPtrArray *remotes = context->access->remotes;
    for (guint i = 0; name && i < remotes->len; i++) {
        const Remote *remote = remotes->pdata[i];
        if (g_ascii_strcasecmp(remote->path, name) == 0 &&
            json_has_string(json_object_get(context->grant, "covered"), remote->git_url))
            return remote;
    }
    return NULL;
}

static bool has_type(const json_t *node, const char *types)
{
    g_auto(GStrv) names = g_strsplit(types ?: "", " ", -1);
    return g_strv_contains((const char *const *)names, json_get_text(node, "__typename"));
}

/* Returns a map from each node id to what GitHub says of the node. A node that does not exist gets
 * the same refusal as one in another repository, so that a run cannot probe for ids. */
static json_t *locate(const ApiContext *context, const json_t *nodes, GError **error)
{
    json_t *ids = json_array(), *types;
    const char *id;
    json_object_foreach ((json_t *)nodes, id, types)
        json_array_append_new(ids, json_string(id));
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) answer =
        forge_ask(context->forge, "graphql",
                  json_pack("{s:O, s:O, s:s, s:{s:o}}", "repository",
                            json_array_get(json_object_get(context->grant, "covered"), 0), "token",
                            json_object_get(context->grant, "value"), "query", LOCATE, "variables",
                            "ids", ids),
                  &cause);
    if (!answer && cause->code != ERROR_DECLINED) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    const json_t *list = json_object_get(json_object_get(answer, "data"), "nodes");
    g_autoptr(json_t) found = json_object();
    size_t index = 0;
    json_object_foreach ((json_t *)nodes, id, types) {
        json_t *node = json_array_get(list, index++);
        if (!remote_of(context, node) || !has_type(node, json_string_value(types))) {
            door_set_refusal(
                error, "unknown_node",
                "the request has a node id that names no %.40s in the run's repositories",
                json_string_value(types) ?: "node");
            return NULL;
        }
        json_object_set(found, id, node);
    }
    return g_steal_pointer(&found);
}

bool api_check_nodes(const ApiContext *context, const json_t *nodes, GError **error)
{
    g_autoptr(json_t) found = locate(context, nodes, error);
    return found != NULL;
}

/* Checks and sanitises the texts to be posted. Every allowed mutation calls them "title" or
 * "body". */
static bool check_texts(const ApiContext *context, const Remote *remote, const Write *write,
                        GError **error)
{
    g_autoptr(GError) cause = NULL;
    const char *title = json_get_string(write->input, "title");
    const char *body = json_get_string(write->input, "body");
    g_autoptr(json_t) safe =
        title || body
            ? pull_text_check(&(TextContext){remote, context->forge->settings, context->secrets},
                              title, body, &cause)
            : json_object();
    if (cause) {
        g_set_error_literal(error, cause->code == ERROR_REFUSED ? DOOR_REFUSAL : POSTERN_ERROR, 0,
                            cause->message);
        return false;
    }
    json_object_update(write->input, safe);
    if (write_kind(write, "body")) {
        body = json_get_text(safe, "body");
        json_object_set_new(
            write->input, "body",
            json_sprintf("%s%s_From Postern run `%s`._", body, *body ? "\n\n" : "", context->id));
    }
    return true;
}

static const char *find_url(const json_t *value)
{
    const char *key, *url = json_get_string(value, "url");
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        url = url ?: find_url(member);
    return url;
}

static json_t *send_write(const ApiContext *context, const Remote *remote, const Write *write,
                          const char *purpose, GError **error)
{
    g_autoptr(json_t) ledger = ledger_load(context->state, context->id, error);
    json_t *entry = ledger ? ledger_add(ledger, "writes",
                                        json_pack("{s:s, s:s}", "mutation", write->name, "remote",
                                                  remote->git_url),
                                        error)
                           : NULL;
    if (!entry || !ledger_save(context->state, context->id, ledger, error))
        return NULL;
    g_autofree char *document = write_document(write);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) answer =
        forge_ask(context->forge, "graphql",
                  json_pack("{s:s, s:s, s:s, s:{s:O}}", "repository", remote->git_url, "purpose",
                            purpose, "query", document, "variables", "input", write->input),
                  &cause);
    if (answer) {
        effect_conclude(entry, OUTCOME_ACCEPTED, NULL);
        json_object_update_new(entry, json_pack("{s:s*}", "url", find_url(answer)));
    } else if (cause->code == ERROR_DENIED) {
        effect_conclude(entry, OUTCOME_NOT_FORWARDED, cause->message);
        door_set_refusal(error, "app_permission", "%s", cause->message);
    } else {
        bool unknown = cause->code == ERROR_NO_ANSWER;
        effect_conclude(entry, unknown ? OUTCOME_UNKNOWN : OUTCOME_REJECTED, cause->message);
        error_set(error, "%s%s", cause->message,
                  unknown
                      ? "; the write may have been done, so check on GitHub before you try again"
                      : "");
    }
    /* If this save fails, the stored entry still says that the outcome is unknown, which is
     * safe. */
    ledger_save(context->state, context->id, ledger, NULL);
    return g_steal_pointer(&answer);
}

/* The approver sees exactly what would be sent, since the input is already sanitised. */
static bool await_approval(const ApiContext *context, const Remote *remote, const Write *write,
                           GError **error)
{
    if (!g_strv_contains((const char *const *)context->asked,
                         json_get_string(write->row, "policy")))
        return true;
    g_autofree char *what = g_strdup_printf("%s in %s", write->name, remote->path),
                    *input = json_print(write->input, true);
    bool approved =
        approval_await(context->approvals, "forge", what, input, context->forge->stop_fd, error);
    if (!approved)
        (*error)->domain = DOOR_REFUSAL;
    return approved;
}

json_t *api_write(const ApiContext *context, const json_t *request, GError **error)
{
    g_autoptr(Write) write = write_new(context->access, json_get_text(request, "mutation"),
                                       json_object_get(request, "input"), error);
    g_autoptr(json_t) found = write ? locate(context, write->nodes, error) : NULL;
    if (!found)
        return NULL;
    const json_t *subject = json_object_get(found, write_subject(write));
    const Remote *remote = remote_of(context, subject);
    const char *id;
    json_t *node;
    json_object_foreach (found, id, node) {
        if (remote_of(context, node) != remote) {
            door_set_refusal(error, "unknown_node",
                             "the node ids in one request must all belong to the same repository");
            return NULL;
        }
    }
    bool on_pull = has_type(subject, "PullRequest") || write_kind(write, "headRefName");
    return check_texts(context, remote, write, error) &&
                   await_approval(context, remote, write, error)
               ? send_write(context, remote, write, on_pull ? "pulls" : "issues", error)
               : NULL;
}
