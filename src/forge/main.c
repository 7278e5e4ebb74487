/* postern-forge: a helper program that carries out one operation with a forge (a git host),
 * answers, and exits. client.h lists the operations. Its caller is trusted, and the forge's answers
 * are not. Any token that it has held is removed from its answer, unless the operation is to give
 * one out. */
#include "base/fd.h"
#include "base/git.h"
#include "base/helper.h"
#include "forge/github/pulls.h"
#include "forge/github/reviews.h"
#include "forge/github/token.h"
#include "forge/github/topics.h"
#include "forge/transport.h"
#include "policy/forge/access.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

static json_t *give_to_caller(const NetSettings *net, Token *token)
{
    json_object_set_new(token->grant, "value", json_string(token->value));
    token->minted = false; /* it is now the caller's to revoke */
    g_ptr_array_set_size(net->tokens, 0);
    return json_incref(token->grant);
}

static GPtrArray *remotes_of(const NetSettings *net, const json_t *request, GError **error)
{
    return access_remotes_from_json(json_object_get(request, "repositories"), net->host, error);
}

static json_t *give_token(const NetSettings *net, const json_t *request, GError **error)
{
    g_autoptr(GPtrArray) remotes = remotes_of(net, request, error);
    g_autoptr(Token) token = remotes ? token_get(net, remotes, PURPOSE_READ, error) : NULL;
    return token ? give_to_caller(net, token) : NULL;
}

static json_t *give_status(const NetSettings *net, const json_t *request, GError **error)
{
    g_autoptr(GPtrArray) remotes = remotes_of(net, request, error);
    g_autoptr(Token) token = remotes ? token_get(net, remotes, PURPOSE_READ, error) : NULL;
    return token && token_describe(token, remotes, error) ? json_incref(token->grant) : NULL;
}

static json_t *lend_token(const NetSettings *net, const json_t *request, GError **error)
{
    g_autoptr(Remote) remote = net_settings_remote(net, request, error);
    g_autoptr(Token) token =
        remote
            ? token_get_one(net, remote, token_purpose(json_get_string(request, "purpose")), error)
            : NULL;
    if (!token ||
        (!token->minted &&
         !fail(error,
               "a worker can only be given a GitHub App's token; set up an App on the server")))
        return NULL;
    g_autofree char *login =
        g_strdup(json_get_string(request, "login")) ?: token_login(token, error);
    if (!login)
        return NULL;
    json_object_set_new(token->grant, "login", json_text(login));
    return give_to_caller(net, token);
}

static json_t *revoke_token(const NetSettings *net, const json_t *request, GError **error)
{
    g_autoptr(Remote) remote = net_settings_remote(net, request, error);
    Api api = {net, remote, json_get_text(request, "token")};
    return remote && token_revoke(&api, error) ? json_object() : NULL;
}

static json_t *send_graphql(const NetSettings *net, const json_t *request, GError **error)
{
    const char *given = json_get_string(request, "token");
    Purpose purpose = token_purpose(json_get_string(request, "purpose"));
    g_autoptr(Remote) remote = net_settings_remote(net, request, error);
    g_autoptr(Token) token = remote && !given ? token_get_one(net, remote, purpose, error) : NULL;
    if (!remote || (!given && !token))
        return NULL;
    json_t *data =
        api_graphql(given ? &(Api){net, remote, given} : &token->api,
                    json_get_text(request, "query"), json_object_get(request, "variables"), error);
    return data ? json_pack("{s:o}", "data", data) : NULL;
}

static const struct {
    const char *name;
    json_t *(*perform)(const NetSettings *net, const json_t *request, GError **error);
} operations[] = {
    {"token", give_token},          {"status", give_status},     {"revoke", revoke_token},
    {"survey", transport_survey},   {"push", transport_push},    {"graphql", send_graphql},
    {"pull_request", pulls_ensure}, {"pull", reviews_read_pull}, {"review", reviews_post},
    {"lend", lend_token},           {"topic", topics_read},
};

static json_t *perform(NetSettings *net, const json_t *message, GError **error)
{
    g_autofree char *scratch_dir = helper_decode_path(json_object_get(message, "scratch_dir"));
    const json_t *request = json_object_get(message, "request");
    if (!net_settings_init(net, json_object_get(message, "settings"), scratch_dir, error))
        return NULL;
    if (json_get_string(request, "token"))
        g_ptr_array_add(net->tokens, g_strdup(json_get_string(request, "token")));
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (g_strcmp0(json_get_string(message, "operation"), operations[i].name) == 0)
            return operations[i].perform(net, request, error);
    error_set_internal(error, "postern-forge has no such operation");
    return NULL;
}

/* A server's words reach the run, and might repeat what it was sent. */
static json_t *without_tokens(const NetSettings *net, const json_t *answer)
{
    g_autofree char *printed = json_print(answer, false);
    g_autoptr(GString) text = g_string_new(printed);
    for (guint i = 0; net->tokens && i < net->tokens->len; i++)
        g_string_replace(text, net->tokens->pdata[i], "[token]", 0);
    return json_parse(span_of_string(text), NULL)
               ?: json_pack("{s:s}", "error", "unreadable answer");
}

static void prepare_process(void)
{
#ifndef POSTERN_SANITIZED
    prctl(PR_SET_DUMPABLE, 0);
#endif
    (void)signal(SIGPIPE, SIG_IGN);
    /* In the background, ssh would be stopped at a prompt. With no terminal it says why it fails.
     */
    AUTO_CLOSE int terminal = open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal >= 0)
        ioctl(terminal, TIOCNOTTY);
    /* A hook that runs Postern has these set for the user's repository. */
    for (const char *const *name =
             GIT_ARGS("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
                      "GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_ALTERNATE_OBJECT_DIRECTORIES");
         *name; name++)
        g_unsetenv(*name);
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

int main(void)
{
    prepare_process();
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) message = helper_read_request(&error);
    g_auto(NetSettings) net = {0};
    g_autoptr(json_t) answer = message ? perform(&net, message, &error) : NULL;
    if (!answer)
        answer = helper_failure(error);
    g_autoptr(json_t) clean = without_tokens(&net, answer);
    return helper_answer(clean);
}
