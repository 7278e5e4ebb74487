#include "forge/transport.h"

#include "base/fd.h"
#include "base/git.h"
#include "base/helper.h"
#include "base/spawn.h"
#include "forge/client.h"
#include "forge/github/token.h"

#include <netdb.h>

#define TARGET "postern-target"
#define TRACKING "refs/remotes/target/"
#define HEADS "refs/heads/"

enum {
    STDERR_BYTES_MAX = 2000,
    REASON_BYTES_MAX = 1000,
};

typedef enum {
    PUSH_UNKNOWN, /* git gave no report, so the remote may or may not have taken the push */
    PUSH_ACCEPTED,
    PUSH_STALE,
    PUSH_REJECTED,
} PushOutcome;

static const char *const outcome_names[] = {
    [PUSH_UNKNOWN] = "unknown",
    [PUSH_ACCEPTED] = "accepted",
    [PUSH_STALE] = "stale",
    [PUSH_REJECTED] = "rejected",
};

/* How git is run against one remote. */
typedef struct {
    Git git;
    Remote *remote; /* NULL if the URL has no HTTPS form, as for a path */
    Token *token;
    char *git_dir;
    char *user_dir;
    char **env;
    bool token_was_refused; /* by the remote, in the last command that talked to it */
} GitSession;

/* What one git command gave. */
typedef struct {
    int status;
    GString *out; /* NULL if it could not be read */
    char err[STDERR_BYTES_MAX + 1];
} GitResult;

static void result_clear(GitResult *result)
{
    if (result->out)
        g_string_free(result->out, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GitResult, result_clear)

static void session_clear(GitSession *session)
{
    g_clear_pointer(&session->token, token_free);
    remote_free(session->remote);
    g_free(session->git_dir);
    g_free(session->user_dir);
    g_strfreev(session->env);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GitSession, session_clear)

static void configure(GitSession *session, const char *key, const char *value)
{
    session->env = git_env_add_config(session->env, key, value);
}

static void add_field(GitSession *session, const char *name, const char *value)
{
    g_autofree char *field = g_strconcat(name, ": ", value, NULL);
    configure(session, "http.extraHeader", field);
}

static void inherit(GitSession *session, const char *const *names)
{
    for (; *names; names++)
        if (g_getenv(*names))
            session->env = g_environ_setenv(session->env, *names, g_getenv(*names), TRUE);
}

/* What the repository's own config says of reaching its remote, as a checkout in CI sets it. */
static void copy_user_settings(GitSession *session, const char *scope, const char *pattern)
{
    Git user = {.cwd = session->user_dir, .as_user = true};
    g_autoptr(GString) found =
        git_run(&user, GIT_ARGS("config", scope, "--includes", "-z", "--get-regexp", pattern),
                span_of(""), NULL, NULL);
    for (Span rest = found ? span_of_string(found) : span_of(""), value, key;
         span_take(&rest, '\0', &value) && span_take(&value, '\n', &key);) {
        g_autofree char *name = span_dup(key), *text = span_dup(value);
        configure(session, name, text);
    }
}

/* Git has no --connect-to. The name stays for TLS and in Host; the address and the port change. */
static char *map_url(GitSession *session, const Mapping *mapping, GError **error)
{
    const Remote *remote = session->remote;
    const char *node = *mapping->to_node.text ? mapping->to_node.text : remote->host.text;
    struct addrinfo *found = NULL;
    char address[NI_MAXHOST];
    int problem = getaddrinfo(node, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (problem == 0) {
        problem = getnameinfo(found->ai_addr, found->ai_addrlen, address, sizeof address, NULL, 0,
                              NI_NUMERICHOST);
        freeaddrinfo(found);
    }
    if (problem != 0) {
        error_set(error, "cannot look up the host %s: %s", node, gai_strerror(problem));
        return NULL;
    }
    g_autofree char *place =
        g_strdup_printf("%s:%u", remote->host.text, mapping->to_port ?: remote->port);
    g_autofree char *resolve =
        g_strdup_printf(strchr(address, ':') ? "%s:[%s]" : "%s:%s", place, address);
    configure(session, "http.curloptResolve", resolve);
    configure(session, "http.proxy", "");
    add_field(session, "Host", remote->authority);
    return g_strconcat("https://", place, strchr(remote->git_url + strlen("https://"), '/'), NULL);
}

static bool find_token(GitSession *session, const NetSettings *net, Purpose purpose, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (session->remote &&
        !(session->token = token_get_one(net, session->remote, purpose, &cause)) &&
        cause->code != ERROR_NO_CREDENTIAL) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (session->token) {
        g_autofree char *pair = g_strconcat("x-access-token:", session->token->value, NULL);
        g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
        g_autofree char *basic = g_strconcat("Basic ", encoded, NULL);
        g_ptr_array_add(net->tokens, g_strdup(encoded));
        inherit(session, GIT_ARGS("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY",
                                  "no_proxy", "NO_PROXY"));
        add_field(session, "Authorization", basic);
        configure(session, "http.followRedirects", "false");
        return true;
    }
    session->env = g_get_environ();
    if (session->user_dir) {
        copy_user_settings(session, "--null", "^core\\.sshcommand$");
        copy_user_settings(session, "--local", "^(credential|http)\\.");
    }
    return true;
}

static bool session_open(GitSession *session, const NetSettings *net, const json_t *request,
                         Purpose purpose, GError **error)
{
    const char *url = json_get_string(request, "repository");
    session->git_dir = helper_decode_path(json_object_get(request, "git_dir"));
    session->user_dir = helper_decode_path(json_object_get(request, "user_dir"));
    if (!url || !session->git_dir)
        return fail_internal(error, "the request to the forge helper is incomplete");
    session->remote = strchr(url, ':') ? remote_parse(url, net->host, NULL) : NULL;
    if (!find_token(session, net, purpose, error))
        return false;
    if (session->token)
        url = session->remote->git_url;
    const Mapping *mapping =
        session->remote && g_str_has_prefix(url, "https://")
            ? net_settings_mapping(net, &session->remote->host, session->remote->port)
            : NULL;
    g_autofree char *mapped = mapping ? map_url(session, mapping, error) : g_strdup(url);
    if (!mapped)
        return false;
    configure(session, "remote." TARGET ".url", mapped);
    static const char *const fixed[][2] = {
        {"core.hooksPath", "/dev/null"}, {"gc.auto", "0"},
        {"maintenance.auto", "false"},   {"http.lowSpeedLimit", "1"},
        {"http.lowSpeedTime", "300"},    {"fetch.writeCommitGraph", "false"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        configure(session, fixed[i][0], fixed[i][1]);
    session->env = git_env_avoid_http2(session->env);
    if (net->ca_file)
        session->env = g_environ_setenv(session->env, "GIT_SSL_CAINFO", net->ca_file, TRUE);
    session->env =
        g_environ_setenv(session->env, "GIT_ALLOW_PROTOCOL", "https:http:ssh:file", TRUE);
    session->env = g_environ_setenv(session->env, "GIT_TERMINAL_PROMPT", "0", TRUE);
    session->env = g_environ_setenv(session->env, "LC_ALL", "C", TRUE);
    session->git = (Git){session->user_dir ?: session->git_dir, session->git_dir,
                         (const char *const *)session->env, .as_user = !session->token};
    return true;
}

/* Git gives no HTTP status, so these are its words, and GitHub's, for a token that is not known, or
 * whose permissions are not. */
static bool says_token_refused(const char *output)
{
    return g_regex_match_simple(
        "could not read Username|Authentication failed|Repository not found|error: 403", output,
        G_REGEX_RAW, 0);
}

/* Runs a git command that talks to the remote. False only if git could not be started. */
static bool run_remote(GitSession *session, const char *const *args, Span input, GitResult *result,
                       GError **error)
{
    AUTO_CLOSE int in_fd = fd_from_bytes(input, error);
    AUTO_CLOSE int out_fd = in_fd < 0 ? -1 : fd_from_bytes(span_of(""), error);
    AUTO_CLOSE int err_fd = out_fd < 0 ? -1 : fd_from_bytes(span_of(""), error);
    pid_t pid =
        err_fd < 0 ? -1 : git_start(&session->git, args, (int[]){in_fd, out_fd, err_fd}, error);
    if (pid < 0)
        return false;
    result->status = spawn_wait(pid);
    ssize_t len = pread(err_fd, result->err, STDERR_BYTES_MAX, 0);
    result->err[MAX(len, 0)] = '\0';
    session->token_was_refused = result->status != 0 && says_token_refused(result->err);
    lseek(out_fd, 0, SEEK_SET);
    result->out = fd_read_all(out_fd, GIT_OUTPUT_MAX, NULL);
    return true;
}

/* Runs a git command that reads from the remote, and returns its stdout; NULL if it failed. */
static GString *read_remote(GitSession *session, const char *const *args, Span input,
                            GError **error)
{
    g_auto(GitResult) result = {0};
    if (!run_remote(session, args, input, &result, error))
        return NULL;
    if (result.status == 0 && result.out)
        return g_steal_pointer(&result.out);
    if (*g_strchomp(result.err) || result.status != 0)
        git_set_error(error, args, result.status, result.err);
    else
        error_set(error, "the output of git %s is too large to read", args[0]);
    return NULL;
}

/* After a failed command: whether to run it again, because GitHub may not yet have known a new
 * token. If so, waits a little first. */
static bool awaits_token(GitSession *session)
{
    bool was_refused = session->token_was_refused;
    session->token_was_refused = false;
    return was_refused && session->token && api_await_token(&session->token->api);
}

/* Lines of "ID\tREF", and for HEAD "ref: REF\tHEAD". */
static void read_refs(Span rest, const char *prefix, json_t *survey)
{
    for (Span name, id; span_take(&rest, '\n', &name) && span_take(&name, '\t', &id);) {
        g_autofree char *ref = span_dup(name), *text = span_dup(id);
        if (span_is(name, "HEAD") && span_starts_with(id, "ref: " HEADS))
            json_object_set_new(survey, "default", json_string(text + strlen("ref: " HEADS)));
        else if (span_starts_with(name, prefix) && git_is_object_id(id))
            json_object_set_new(json_object_get(survey, "heads"), ref + strlen(prefix),
                                json_string(text));
    }
}

static bool read_fetched(const GitSession *session, const char *prefix, json_t *survey,
                         GError **error)
{
    g_autofree char *refs =
        git_line(&(Git){.git_dir = session->git_dir},
                 GIT_ARGS("for-each-ref", "--format=%(objectname)%09%(refname)", prefix), error);
    if (refs)
        read_refs(span_of(refs), prefix, survey);
    return refs != NULL;
}

static bool has_whole(const GitSession *session, const char *commit)
{
    return git_run_fds(&(Git){.git_dir = session->git_dir},
                       GIT_ARGS("rev-list", "--quiet", "--objects", commit, "--not", "--all"), -1,
                       -1, NULL, NULL);
}

/* A branch may move between the listing and the fetch, so its id is read again from what came. */
static bool fetch_branches(GitSession *session, const json_t *wanted, json_t *survey,
                           GError **error)
{
    json_t *heads = json_object_get(survey, "heads");
    g_autoptr(json_t) names = wanted ? json_copy((json_t *)wanted) : json_array();
    json_array_append(names, json_object_get(survey, "default"));
    g_auto(GStrv) branches = json_to_strv(names);
    g_autoptr(json_t) missing = json_object(), after = json_pack("{s:{}}", "heads");
    g_autoptr(GString) refspecs = g_string_new(NULL);
    for (char **name = branches; *name; name++) {
        const char *id = json_get_string(heads, *name);
        if (!id || json_object_get(missing, *name) || has_whole(session, id))
            continue;
        json_object_set_new(missing, *name, json_true());
        g_string_append_printf(refspecs, "+" HEADS "%s:" TRACKING "%s\n", *name, *name);
    }
    if (refspecs->len == 0)
        return true;
    g_autoptr(GString) said =
        read_remote(session,
                    GIT_ARGS("fetch", "--quiet", "--no-tags", "--no-recurse-submodules",
                             "--no-prune", "--update-shallow", "--stdin", TARGET),
                    span_of_string(refspecs), error);
    if (!said || !read_fetched(session, TRACKING, after, error))
        return false;
    for (char **name = branches; *name; name++)
        if (json_object_get(missing, *name))
            json_object_set(heads, *name, json_object_get(json_object_get(after, "heads"), *name));
    return true;
}

static bool fetch_mirror(GitSession *session, const json_t *request, GError **error)
{
    const char *pull = json_get_string(request, "pull");
    g_autofree char *extra =
        g_strdup_printf("+refs/pull/%s/head:refs/pull/%s/head", pull ?: "", pull ?: "");
    g_autoptr(GString) said = read_remote(
        session,
        GIT_ARGS("fetch", "--quiet", "--prune", "--no-recurse-submodules", "--update-head-ok",
                 TARGET, "+" HEADS "*:" HEADS "*", "+refs/tags/*:refs/tags/*", pull ? extra : NULL),
        span_of(""), error);
    return said != NULL;
}

static json_t *survey_once(GitSession *session, const json_t *request, GError **error)
{
    bool mirror = json_is_true(json_object_get(request, "mirror"));
    g_autoptr(GString) listed = read_remote(
        session, GIT_ARGS("ls-remote", "--symref", TARGET, "HEAD", mirror ? NULL : HEADS "*"),
        span_of(""), error);
    if (!listed)
        return NULL;
    g_autoptr(json_t) survey = json_pack("{s:{}}", "heads");
    read_refs(span_of_string(listed), HEADS, survey);
    return (mirror ? fetch_mirror(session, request, error)
                   : fetch_branches(session, json_object_get(request, "branches"), survey, error))
               ? g_steal_pointer(&survey)
               : NULL;
}

json_t *transport_survey(const NetSettings *net, const json_t *request, GError **error)
{
    g_auto(GitSession) session = {0};
    if (!session_open(&session, net, request, PURPOSE_READ, error))
        return NULL;
    json_t *survey;
    while (!(survey = survey_once(&session, request, error)) && awaits_token(&session))
        g_clear_error(error);
    return survey;
}

/* "FLAG\tFROM:TO\tSUMMARY", in git-push(1) under OUTPUT. */
static PushOutcome read_outcome(Span rest, Span *summary)
{
    for (Span flag, refs; span_take(&rest, '\n', summary);) {
        if (!span_take(summary, '\t', &flag) || flag.len != 1 || !span_take(summary, '\t', &refs))
            continue;
        if (strchr(" +*=", flag.data[0]))
            return PUSH_ACCEPTED;
        if (span_starts_with(*summary, "[rejected]"))
            return PUSH_STALE;
        if (span_starts_with(*summary, "[remote rejected]"))
            return PUSH_REJECTED;
    }
    *summary = span_of("");
    return PUSH_UNKNOWN;
}

/* Sets *outcome, and returns the answer for the caller of the helper. */
static json_t *push_once(GitSession *session, const char *branch, const char *old_id,
                         const char *new_id, PushOutcome *outcome, GError **error)
{
    g_autofree char *only_if_old =
        g_strdup_printf("--force-with-lease=" HEADS "%s:%s", branch, old_id ?: "");
    g_autofree char *refspec = g_strdup_printf("%s:" HEADS "%s", new_id, branch);
    g_auto(GitResult) result = {0};
    if (!run_remote(session,
                    GIT_ARGS("push", "--porcelain", "--no-verify", "--no-follow-tags",
                             "--no-signed", "--recurse-submodules=no", only_if_old, TARGET,
                             refspec),
                    span_of(""), &result, error))
        return NULL;
    Span summary;

    *outcome = read_outcome(result.out ? span_of_string(result.out) : span_of(""), &summary);
    g_autofree char *reason = g_strdup_printf("%.*s\n%.*s", (int)MIN(summary.len, REASON_BYTES_MAX),
                                              summary.data, REASON_BYTES_MAX, result.err);
    /* Git reports a 4xx status, which another try would not change, only in these words. */
    bool is_final = strstr(result.err, "error: 4") != NULL;
    return json_pack("{s:s, s:o, s:b}", "outcome", outcome_names[*outcome], "reason",
                     json_text(g_strstrip(reason)), "final", is_final);
}

json_t *transport_push(const NetSettings *net, const json_t *request, GError **error)
{
    const char *branch = json_get_text(request, "branch");
    const char *old_id = json_get_string(request, "old"), *new_id = json_get_string(request, "new");
    if (!remote_check_branch(span_of(branch), error))
        return NULL;
    if (!git_is_object_id(span_of(new_id ?: "")) ||
        (old_id && !git_is_object_id(span_of(old_id)))) {
        error_set_internal(
            error, "the forge helper was asked to push something that is not a full commit id");
        return NULL;
    }
    g_auto(GitSession) session = {0};
    if (!session_open(&session, net, request, PURPOSE_PUSH, error))
        return NULL;
    for (;;) {
        PushOutcome outcome = PUSH_UNKNOWN;
        g_autoptr(json_t) result = push_once(&session, branch, old_id, new_id, &outcome, error);
        if (!result || outcome != PUSH_UNKNOWN || !awaits_token(&session))
            return g_steal_pointer(&result);
    }
}
