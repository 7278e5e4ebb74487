/* The table of the commands that work with --server, and the `prepare` functions that complete
 * their requests. remote.h explains the columns. A command that is one request needs only a row
 * here. */
#include "base/fd.h"
#include "base/file.h"
#include "base/secret.h"
#include "policy/forge/remote.h"
#include "policy/mcp.h"
#include "remote/remote.h"
#include "term/print.h"
#include "term/value_input.h"
#include "workspace/repository.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#define FIELDS(...) ((const Field[]){__VA_ARGS__, {NULL}})
#define RUN_OR_LAST                   \
    {                                 \
        "RUN", FIELD_OPTIONAL, ".run" \
    }
#define THREAD                          \
    {                                   \
        "THREAD", FIELD_OPERAND, ".run" \
    }
#define NAME                          \
    {                                 \
        "NAME", FIELD_OPERAND, "name" \
    }
#define DETACH                                                             \
    {                                                                      \
        "detach", FIELD_SWITCH, ".detach", "Print its id, and do not wait" \
    }
#define REPO                                                                              \
    {                                                                                     \
        "repo", FIELD_TEXT, "repository", "OWNER/NAME; default: this repository's origin" \
    }
#define SCOPE                                                                 \
    {                                                                         \
        "scope", FIELD_TEXT, "scope",                                         \
            "org, channel:NAME, user:MEMBER, project:NAME or repo:OWNER/NAME" \
    }

enum {
    INPUT_BYTES_MAX = 200000
};

static const Field grants[] = {
    {"action", FIELD_LIST, "grants/actions", "Grant this action, or all"},
    {"repo", FIELD_LIST, "grants/repos", "Grant this repository, or all"},
    {"channel", FIELD_LIST, "grants/channels", "Grant this channel, or all"},
    {NULL},
};

static bool find_repository(Invocation *invocation, GError **error)
{
    const char *named = json_get_string(invocation->body, "repository"),
               *profile = json_get_text(invocation->body, "profile");
    if (!named && (invocation->spec.no_repo || g_str_equal(profile, "general") ||
                   g_str_equal(profile, "research")))
        return true;
    g_autoptr(Repository) here = named ? NULL : repository_open(".", NULL);
    if (!named && !(here && here->origin))
        return fail(error, "the current directory is not in a git repository with an origin; give "
                           "--repo OWNER/NAME, or --no-repo");
    g_autoptr(Remote) remote = remote_parse(named ?: here->origin, NULL, error);
    return remote &&
           json_object_set_new(invocation->body, "repository", json_string(remote->path)) == 0;
}

static bool read_input(Invocation *invocation, GError **error)
{
    if (!json_object_get(invocation->body, "command") &&
        !json_object_get(invocation->body, "prompt"))
        return fail(error, "there is no command to run; put one after --");
    int waiting = 0;
    if (!json_object_get(invocation->local_args, "stdin")) {
        if (!isatty(STDIN_FILENO) && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0)
            term_say("stdin has input, which is not sent to the server; add --stdin to send it");
        return true;
    }
    g_autoptr(GString) text = fd_read_all(STDIN_FILENO, INPUT_BYTES_MAX, error);
    return text && (json_object_set_new(invocation->body, "input",
                                        json_stringn(text->str, text->len)) == 0 ||
                    fail(error, "the input on stdin must be UTF-8 to be sent to a server"));
}

static bool prepare_run(Invocation *invocation, GError **error)
{
    return read_input(invocation, error) && find_repository(invocation, error);
}

static bool read_secret(Invocation *invocation, GError **error)
{
    g_autofree char *value = value_input_read("the value", SECRET_BYTES_MAX, error);
    return value && json_object_set_new(invocation->body, "value", json_string(value)) == 0;
}

static bool read_header(Invocation *invocation, GError **error)
{
    const char *header = json_get_string(invocation->local_args, "header");
    bool is_bearer = json_object_get(invocation->local_args, "bearer");
    g_autofree char *value =
        header || is_bearer ? value_input_read("the credential", MCP_VALUE_BYTES_MAX, error) : NULL;
    if (value)
        json_object_set_new(invocation->body, "headers",
                            json_pack("{s:s+}", header ?: "Authorization",
                                      is_bearer ? "Bearer " : "", g_strstrip(value)));
    return value || !(header || is_bearer);
}

/* The JSON parser's own message is not shown, since it would quote the file, which is a secret. */
static bool read_login(Invocation *invocation, GError **error)
{
    const char *path = json_get_string(invocation->local_args, "from");
    g_autoptr(GString) text = path ? file_read(AT_FDCWD, path, INPUT_BYTES_MAX, error) : NULL;
    if (!text)
        return !path ? fail(error,
                            "add --from FILE, with the file in which the agent stores its login")
                     : false;
    Span bytes = span_without_bom(span_of_string(text));
    return json_object_set_new(invocation->body, "login", json_parse(bytes, NULL)) == 0 ||
           fail(error, "%s is not JSON", path);
}

/* Looks up the id of the item that the user named, by its id or by a name that is unique. */
static bool find_by_name(Invocation *invocation, GError **error)
{
    g_autofree char *list = g_path_get_dirname(invocation->verb->path);
    g_autoptr(json_t) items = invocation_list(invocation, list, error);
    const char *name = json_get_string(invocation->body, "name"),
               *scope = json_get_string(invocation->body, "scope");
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        if (!json_member_is(item, "id", name) &&
            !(json_member_is(item, "name", name) &&
              (!scope || span_is_caseless(span_of(scope), json_get_text(item, "scope")))))
            continue;
        if (json_object_get(invocation->local_args, "id"))
            return fail(error,
                        "several items on the server are named \"%s\"; give the id of one, which "
                        "the matching `ls` command shows",
                        name);
        json_object_set(invocation->local_args, "id", json_object_get(item, "id"));
    }
    return items &&
           (json_object_get(invocation->local_args, "id") ||
            fail(error, "the server has no item named \"%s\"; the matching `ls` command lists them",
                 name));
}

/* For `approve` and `deny`. With no operand, they list the approvals that wait. */
static bool prepare_decision(Invocation *invocation, GError **error G_GNUC_UNUSED)
{
    json_object_set_new(invocation->body, "approved",
                        json_boolean(g_str_equal(invocation->verb->name, "approve")));
    if (!json_object_get(invocation->local_args, "id")) {
        invocation->method = "GET";
        invocation->path = g_strdup("/approvals?limit=200");
    }
    return true;
}

static bool check_grants(Invocation *invocation, GError **error)
{
    return json_object_get(invocation->body, "grants") ||
           fail(error, "a new token has only the grants that you list; give some, such as --action "
                       "all --repo all");
}

static bool set_action_from_verb(Invocation *invocation, GError **error G_GNUC_UNUSED)
{
    return json_object_set_new(invocation->body, "action",
                               json_string(strchr(invocation->verb->name, ' ') + 1)) == 0;
}

static bool prepare_api_call(Invocation *invocation, GError **error)
{
    const char *text = json_get_string(invocation->local_args, "body"),
               *path = json_get_string(invocation->local_args, "path");
    g_autofree char *method = g_ascii_strup(json_get_string(invocation->local_args, "method"), -1);
    if (!g_strv_contains((const char *const[]){"GET", "POST", "PUT", "PATCH", "DELETE", NULL},
                         method) ||
        *path != '/')
        return fail(error, "expected a method and a path, as in: api GET /me");
    g_autoptr(GString) input = g_strcmp0(text, "-") == 0 ? fd_read_all(STDIN_FILENO, 1 << 20, error)
                                                         : g_string_new(text ?: "{}");
    invocation->method = g_intern_string(method);
    invocation->path =
        g_strdup(path + (g_str_has_prefix(path, "/api/v1/") ? strlen("/api/v1") : 0));
    return input && (json_object_update_new(invocation->body,
                                            json_parse(span_of_string(input), NULL)) == 0 ||
                     fail(error, "the body must be a JSON object"));
}

#define RUN_COLUMNS "id kind status exit_code verdict creator repository"

/* clang-format off */
const Verb verbs[] = {
    {"run", "Runs a command or a prompt on the server's copy of the repository", "POST", "/runs",
     FIELDS({"stdin", FIELD_SWITCH, ".stdin", "Read its input first"},
            DETACH, {"-- COMMAND...", FIELD_REST, "command"}),
     .prepare = prepare_run, follow_run, .form = FORM_REMOTE_RUN},
    {"ship", "Has the coding agent resolve an issue, and opens a pull request", "POST",
     "/repositories/{repository}/issues/{number}/ship",
     FIELDS({"ISSUE", FIELD_OPERAND, ".number"}, REPO, DETACH,
            {"prompt", FIELD_TEXT, "prompt", "Tell the agent this as well"}),
     .prepare = find_repository, follow_run},
    {"review", "Reviews a pull request", "POST", "/repositories/{repository}/pulls/{pr}/review",
     FIELDS({"pr", FIELD_TEXT, ".pr", "Its number"}, REPO, DETACH), .prepare = find_repository, follow_run},
    {"ls", "Lists the newest runs", "GET", "/runs", .columns = RUN_COLUMNS},
    {"show", "Shows what a run did", "GET", "/runs/{run}", FIELDS(RUN_OR_LAST), .finish = show_run},
    {"log", "Prints what a run printed", "GET", "/runs/{run}",
     FIELDS(RUN_OR_LAST, {"network", FIELD_SWITCH, ".network", "Print each network decision instead"},
            {"raw", FIELD_SWITCH, ".raw", "Leave in the control characters"},
            {"follow", FIELD_SWITCH, ".follow", "Go on until it ends"}),
     .finish = show_log},
    {"diff", "Prints a run's change", "GET", "/runs/{run}", FIELDS(RUN_OR_LAST), .finish = show_diff},
    {"artifacts", "Lists the files that a run kept", "GET", "/runs/{run}/artifacts?limit=200", FIELDS(RUN_OR_LAST),
     .columns = "id name type bytes"},
    {"publish", "Pushes a run's change, and opens its pull request", "POST", "/runs/{run}/publication",
     FIELDS(RUN_OR_LAST, DETACH), .finish = follow_run, .form = FORM_REMOTE_PUBLISH},
    {"cancel", "Kills a run", "POST", "/runs/{run}/cancel", FIELDS({"RUN", FIELD_OPERAND, ".run"})},
    {"rm", "Removes a run that has ended", "DELETE", "/runs/{run}", FIELDS({"RUN", FIELD_OPERAND, ".run"})},
    {"thread new", "Starts a thread, and prints its id", "POST", "/threads",
     .prepare = find_repository, .columns = "id", .form = FORM_REMOTE_THREAD},
    {"thread exec", "Runs a command in a thread", "POST", "/threads/{run}/exec",
     FIELDS({"stdin", FIELD_SWITCH, ".stdin", "Read its input first"}, THREAD,
            {"-- COMMAND...", FIELD_REST, "command"}),
     .prepare = read_input, follow_command},
    {"thread say", "Gives a message to a thread's agent", "POST", "/threads/{run}/messages",
     FIELDS(THREAD, {"TEXT", FIELD_OPERAND, "text"}), .finish = follow_command},
    {"thread ls", "Lists the newest threads", "GET", "/threads", .columns = RUN_COLUMNS},
    {"thread stop", "Ends a thread, and keeps its change", "POST", "/threads/{run}/stop", FIELDS(THREAD)},
    {"thread preview", "Prints a URL for a port in a thread's sandbox", "POST", "/threads/{run}/previews",
     FIELDS(THREAD, {"port", FIELD_NUMBER, "port", "The port that its program listens on"}), .columns = "url"},
    {"handoff", "Moves a conversation with Claude Code or Codex to a thread on --server URL", "POST", "/threads",
     FIELDS({"agent", FIELD_TEXT, ".agent", "Take only a conversation with claude, or with codex"},
            {"session", FIELD_TEXT, ".session", "Take this session, not the repository's newest"},
            {"transcript", FIELD_TEXT, ".transcript", "Take the conversation in this file"},
            {"dry-run", FIELD_SWITCH, ".dry_run", "Print what would be sent; send and push nothing"},
            {"autopush", FIELD_SWITCH, ".autopush", "Commit and push what origin lacks, through the gate"},
            {"omit-secrets", FIELD_SWITCH, ".omit_secrets", "Go on without the messages that hold a secret"},
            {"continue-with", FIELD_TEXT, "agent", "The thread's agent, if not the conversation's"},
            {"config", FIELD_TEXT, ".config", "Read this, not your config.yaml"},
            {"detach", FIELD_SWITCH, ".detach", "Do not wait for the answer to MESSAGE"},
            {"MESSAGE", FIELD_OPTIONAL, ".prompt"}),
     .form = FORM_HANDOFF, .perform = handoff_perform,
     .details = "Only what you and the assistant said is sent, after a search for secrets. The thread\n"
                "starts from origin, which must have your code."},
    {"approve", "Lists the operations that wait, or lets one go ahead", "POST", "/approvals/{id}",
     FIELDS({"REQUEST", FIELD_OPTIONAL, ".id"}), .prepare = prepare_decision, show_approvals},
    {"deny", "Refuses an operation that waits", "POST", "/approvals/{id}",
     FIELDS({"REQUEST", FIELD_OPTIONAL, ".id"}), .prepare = prepare_decision, show_approvals},
    {"secret set", "Stores a secret, whose value is on stdin", "POST", "/secrets",
     FIELDS(NAME, SCOPE, {"host", FIELD_LIST, "hosts", "Send it only to this host; runs get a placeholder"},
            {"model", FIELD_SWITCH, "model", "It is an agent's key to its model"}),
     .prepare = read_secret},
    {"secret ls", "Lists the secrets", "GET", "/secrets?limit=200", .columns = "id name class scope meta"},
    {"secret rm", "Removes a secret", "DELETE", "/secrets/{id}", FIELDS(NAME, SCOPE), .prepare = find_by_name},
    {"secret rotate", "Puts every secret under a new key", "POST", "/keys/rotate", .columns = "count key"},
    {"mcp add", "Stores an MCP server", "POST", "/mcp",
     FIELDS(NAME, {"URL", FIELD_OPERAND, "url"}, SCOPE,
            {"transport", FIELD_TEXT, "transport", "http or sse"},
            {"bearer", FIELD_SWITCH, ".bearer", "Read a token from stdin, to send as Authorization: Bearer"},
            {"header", FIELD_TEXT, ".header", "Send the value on stdin in this header"},
            {"tool", FIELD_LIST, "tools", "Allow only these tools"},
            {"ask", FIELD_LIST, "ask", "These tools wait for an approval"},
            {"profile", FIELD_LIST, "profiles", "Only runs of these profiles get it"}),
     .prepare = read_header},
    {"mcp ls", "Lists the MCP servers", "GET", "/mcp?limit=200", .columns = "id name scope meta"},
    {"mcp rm", "Removes an MCP server", "DELETE", "/mcp/{id}", FIELDS(NAME, SCOPE), .prepare = find_by_name},
    {"connection add", "Stores a subscription's login", "POST", "/connections",
     FIELDS(NAME, {"from", FIELD_TEXT, ".from", "The agent's file"},
            {"agent", FIELD_TEXT, "agent", "The agent that the login is for; default: NAME"},
            {"member", FIELD_TEXT, "member", "Who may use it, if not you"},
            {"replace", FIELD_SWITCH, "replace", "Replace a connection of that name"},
            {"accept-exposure", FIELD_SWITCH, "accept_exposure", "Accept that runs can read it"}),
     .prepare = read_login},
    {"connection ls", "Lists the connections", "GET", "/connections?limit=200", .columns = "name meta"},
    {"connection rm", "Removes a connection", "DELETE", "/connections/{id}", FIELDS(NAME), .prepare = find_by_name},
    {"credential status", "Shows what GitHub grants for a repository", "GET",
     "/repositories/{repository}/credential", FIELDS(REPO), .prepare = find_repository, show_json},
    {"credential rotate", "Gives a run a new token", "POST", "/runs/{run}/credential",
     FIELDS({"RUN", FIELD_OPERAND, ".run"}), .prepare = set_action_from_verb},
    {"credential revoke", "Cuts a run off from GitHub", "POST", "/runs/{run}/credential",
     FIELDS({"RUN", FIELD_OPERAND, ".run"}), .prepare = set_action_from_verb},
    {"repo add", "Onboards a repository", "POST", "/repositories",
     FIELDS({"OWNER/NAME", FIELD_OPERAND, "name"}, {"project", FIELD_TEXT, "project", "Default: default"})},
    {"repo ls", "Lists the repositories", "GET", "/repositories?limit=200", .columns = "name project status"},
    {"repo rm", "Takes a repository off", "DELETE", "/repositories/{repository}",
     FIELDS({"OWNER/NAME", FIELD_OPERAND, "repository"}), .prepare = find_repository},
    {"project add", "Makes a project", "POST", "/projects",
     FIELDS(NAME, {"agent", FIELD_TEXT, "options/agent", "For its issues and pull requests"})},
    {"project ls", "Lists the projects", "GET", "/projects?limit=200", .columns = "name options"},
    {"project rm", "Removes a project", "DELETE", "/projects/{name}", FIELDS(NAME)},
    {"member add", "Adds a member", "POST", "/members",
     FIELDS(NAME, {"role", FIELD_TEXT, "role", "owner, admin or member"},
            {"github-id", FIELD_NUMBER, "github_id", "From: gh api users/LOGIN --jq .id"},
            {"slack-id", FIELD_TEXT, "slack_id", "Their member ID in Slack"}), grants},
    {"member set", "Changes a member; grants replace theirs", "PATCH", "/members/{name}",
     FIELDS(NAME, {"role", FIELD_TEXT, "role", "owner, admin or member"},
            {"github-id", FIELD_NUMBER, "github_id", "0 for none"},
            {"slack-id", FIELD_TEXT, "slack_id", "Empty for none"}), grants},
    {"member ls", "Lists the members", "GET", "/members?limit=200", .columns = "name role github_id slack_id grants"},
    {"member rm", "Removes a member", "DELETE", "/members/{name}", FIELDS(NAME)},
    {"token new", "Prints a new token, which has only the grants that you list", "POST", "/tokens",
     FIELDS(NAME, {"member", FIELD_TEXT, "member", "Whose, if not yours"},
            {"origin", FIELD_TEXT, "origin", "The origin of the web page that will use it"},
            {"expires-in", FIELD_TEXT, "expires_in", "Such as 720h"}), grants, check_grants, .columns = "token"},
    {"token ls", "Lists the tokens", "GET", "/tokens?limit=200", .columns = "id name member grants"},
    {"token rm", "Ends a token", "DELETE", "/tokens/{id}", FIELDS(NAME), .prepare = find_by_name},
    {"api", "Sends any request; a body of - is on stdin", NULL, NULL,
     FIELDS({"METHOD", FIELD_OPERAND, ".method"}, {"PATH", FIELD_OPERAND, ".path"}, {"JSON", FIELD_OPTIONAL, ".body"}),
     .prepare = prepare_api_call, show_json},
    {NULL},
};
/* clang-format on */
