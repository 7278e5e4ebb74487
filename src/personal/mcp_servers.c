#include "personal/mcp_servers.h"

#include "base/git.h"
#include "base/tree.h"
#include "personal/tokens.h"
#include "policy/agents/preset.h"
#include "policy/agents/settings/reader.h"

#include <stdlib.h>
#include <unistd.h>

#define NAME_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_. "

/* The members of a server's entry that are copied as they are. */
static const char *const plain_members[] = {"type",
                                            "command",
                                            "args",
                                            "cwd",
                                            "enabled",
                                            "disabled",
                                            "timeout",
                                            "trust",
                                            "description",
                                            "env_vars",
                                            "enabled_tools",
                                            "disabled_tools",
                                            "includeTools",
                                            "excludeTools",
                                            "startup_timeout_sec",
                                            "tool_timeout_sec",
                                            "required",
                                            "alwaysLoad",
                                            NULL};

/* opencode has the whole command line in "command"; the other agents have "args" too. */
static char **command_line(json_t *server)
{
    json_t *command = json_object_get(server, "command");
    g_autoptr(json_t) words =
        json_is_array(command) ? json_copy(command) : json_pack("[O*]", command);
    json_array_extend(words, json_object_get(server, "args"));
    return json_to_strv(words);
}

static bool has_token(char **words)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (char **word = words; *word; word++)
        g_string_append_printf(line, " %s",
                               **word == '/' && access(*word, F_OK) == 0 ? "/" : *word);
    return token_may_be_in(line->str);
}

/* Returns the nearest directory above `script` that is a package, or NULL. */
static char *find_package(const Personal *personal, const char *script)
{
    g_autofree char *dir = g_path_get_dirname(script);
    for (; *dir && !path_is_within(personal->home, dir); *strrchr(dir, '/') = '\0')
        for (const char *const *mark = GIT_ARGS("package.json", "pyproject.toml"); *mark; mark++) {
            g_autofree char *path = g_build_filename(dir, *mark, NULL);
            if (access(path, F_OK) == 0)
                return g_steal_pointer(&dir);
        }
    return NULL;
}

/* A script among the arguments is shown with its package. A directory among them is the user's
 * data, which only --mount shows. */
static void show_argument(Personal *personal, const char *name, const char *word)
{
    g_autofree char *real = word[0] == '/' ? realpath(word, NULL) : NULL;
    if (!real || path_is_within(real, "/usr") ||
        (personal->root && path_is_within(real, personal->root)))
        return;
    if (!g_regex_match_simple("\\.([cm]?[jt]s|py|rb|sh|jar)$", real, G_REGEX_RAW, 0) ||
        !g_file_test(real, G_FILE_TEST_IS_REGULAR)) {
        policy_note(personal->policy->left, "%s for the MCP server %s (see --mount)", word, name);
        return;
    }
    g_autofree char *target = g_canonicalize_filename(word, NULL);
    g_autofree char *package = g_str_equal(real, target) ? find_package(personal, real) : NULL;
    if (package && !(personal->root && path_is_within(personal->root, package)))
        personal_show_directory(personal, package, package);
    else
        personal_show_file(personal, real, target);
}

/* Returns the server's variables without their tokens. One that Postern passes to the run, perhaps
 * as a placeholder, gets that value. */
static json_t *copy_variables(const Personal *personal, const char *server, json_t *variables)
{
    Policy *policy = personal->policy;
    json_t *copy = json_object(), *value;
    const char *name;
    json_object_foreach (variables, name, value) {
        g_autofree char *text = reader_text(value);
        bool is_path = text[0] == '/' && access(text, F_OK) == 0;
        g_autofree char *entry = g_strconcat(name, "=", text, NULL);
        const char *passed = g_environ_getenv(policy->env, name);
        if (config_check_variable(name, NULL) && (is_path || !token_may_be_in(entry)))
            json_object_set_new(copy, name, json_text(text));
        else if (passed)
            json_object_set_new(copy, name, json_text(passed));
        else
            policy_note(policy->left, "$%s for the MCP server %s (see --credential)", name, server);
    }
    return copy;
}

/* Returns the server's entry for the sandbox, or NULL after noting why there is none. */
static json_t *copy_server(Personal *personal, const char *name, json_t *server)
{
    Policy *policy = personal->policy;
    g_auto(GStrv) words = command_line(server);
    g_autofree char *program = g_path_get_basename(words[0] ?: "");
    const char *reason = !words[0]                        ? "remote; see `postern mcp add`"
                         : name[strspn(name, NAME_BYTES)] ? "its name has unusual characters"
                         : has_token(words)               ? "its command may hold a token"
                         : g_strv_contains(GIT_ARGS("docker", "podman"), program)
                             ? "a run cannot start containers"
                             : NULL;
    if (reason) {
        policy_note(policy->left, "the MCP server %s (%s)", name, reason);
        return NULL;
    }
    json_t *copy = json_object();
    for (const char *const *key = plain_members; *key; key++)
        json_object_set(copy, *key, json_object_get(server, *key));
    for (const char *const *key = GIT_ARGS("env", "environment"); *key; key++)
        if (json_object_size(json_object_get(server, *key)) > 0)
            json_object_set_new(copy, *key,
                                copy_variables(personal, name, json_object_get(server, *key)));
    g_ptr_array_add(personal->programs, g_strdup(words[0]));
    for (char **word = words + 1; *word; word++)
        show_argument(personal, name, *word);
    g_autofree char *installed = g_find_program_in_path(words[0]);
    bool downloads = g_strv_contains(GIT_ARGS("npx", "bunx", "pnpx", "uvx"), program);
    policy_note(policy->brought, "the MCP server %s%s", name,
                downloads                              ? " (it needs its registry; see --allow)"
                : !installed && !strchr(words[0], '/') ? " (its program is not on your PATH)"
                                                       : "");
    return copy;
}

static bool is_stored(const Policy *policy, const char *name)
{
    for (size_t i = 0; i < json_array_size(policy->mcp); i++)
        if (json_member_is(json_array_get(policy->mcp, i), "name", name))
            return true;
    return false;
}

void personal_take_servers(Personal *personal, json_t *all, const char *projects, json_t *kept)
{
    const char *member =
        json_get_string(json_object_get(personal->policy->agent->spec, "mcp"), "member");
    const json_t *project = json_object_get(json_object_get(all, projects), personal->root);
    g_autoptr(json_t) servers = json_object(), copies = json_object();
    json_object_update(servers, json_object_get(all, member));
    json_object_update(servers, json_object_get(project, member));
    json_object_del(all, member);

    const char *name;
    json_t *server;
    json_object_foreach (servers, name, server)
        if (!is_stored(personal->policy, name) &&
            !json_has_string(json_object_get(project, "disabledMcpServers"), name))
            json_object_set_new(copies, name, copy_server(personal, name, server));
    if (json_object_size(copies) > 0)
        json_object_set(kept, member, copies);
}
