#include "hook/tools.h"

#include "base/git.h"
#include "base/tree.h"
#include "hook/shell.h"

static bool is_on(const json_t *rules, const char *key)
{
    return json_is_true(json_object_get(rules, key));
}

static bool check_write(const json_t *rules, const char *cwd, const char *given, GError **error)
{
    /* What the shell would expand cannot be judged. */
    if (strpbrk(given, "$~"))
        return true;
    g_autofree char *path = g_canonicalize_filename(given, cwd);
    g_auto(GStrv) workspaces = json_to_strv(json_object_get(rules, "workspaces"));
    for (char **top = workspaces; *top; top++) {
        if (!path_is_within(path, *top))
            continue;
        g_autofree char *below = g_strconcat(path + strlen(*top), "/", NULL),
                        *lower = g_ascii_strdown(below, -1);
        if (!is_on(rules, "write"))
            return fail(error,
                        "the repository is read-only in this run; describe the change instead");
        if (!is_on(rules, "github") && g_str_has_prefix(lower, "/.github/"))
            return fail(
                error,
                "a change under .github/ would get the whole run refused; leave it, and tell the "
                "user what to change there");
        return !strstr(lower, "/.git/") || fail(error, "do not write in .git/; use git's commands");
    }
    g_auto(GStrv) scratch = json_to_strv(json_object_get(rules, "scratch"));
    for (char **top = scratch; *top; top++)
        if (path_is_within(path, *top))
            return true;
    return fail(error, "%s is outside the workspace, so it would be lost; write in %s, or in /tmp",
                path, workspaces[0] ?: cwd);
}

static bool is_push(char *const *words)
{
    for (words++; *words && **words == '-'; words++)
        words += words[1] && (g_str_equal(*words, "-C") || g_str_equal(*words, "-c"));
    return g_strcmp0(*words, "push") == 0;
}

static bool check_command(const json_t *rules, char **words, GError **error)
{
    if (g_str_equal(words[0], "sudo"))
        return fail(error, "there is no root here, so sudo cannot work; install into the project "
                           "or your home directory instead");
    if (!is_on(rules, "web") && (g_str_equal(words[0], "curl") || g_str_equal(words[0], "wget")))
        return fail(
            error,
            "%s is off in this run; use the package manager, or ask the user for what you need",
            words[0]);
    if (!is_on(rules, "push") && g_str_equal(words[0], "git") && is_push(words))
        return fail(
            error,
            "this run cannot push; commit your work, and Postern collects it when the run ends");
    return true;
}

/* A pattern is the start of a command, and may have * and ? in it. */
static bool must_ask(const json_t *rules, char **words)
{
    g_auto(GStrv) patterns = json_to_strv(json_object_get(rules, "ask"));
    g_autofree char *joined = g_strjoinv(" ", words), *command = g_strconcat(joined, " ", NULL);
    for (char **each = patterns; *each; each++) {
        const char *slash = g_strrstr_len(*each, (gssize)strcspn(*each, " "), "/");
        g_autofree char *pattern = g_strconcat(slash ? slash + 1 : *each, " *", NULL);
        if (g_pattern_match_simple(pattern, command))
            return true;
    }
    return false;
}

static bool check_shell(const json_t *rules, const char *cwd, const char *text, const char **to_ask,
                        GError **error)
{
    g_auto(ShellLine) line;
    shell_read(text, &line);
    bool moves = false;
    for (guint i = 0; i < line.commands->len; i++) {
        moves |= g_strv_contains(GIT_ARGS("cd", "pushd"), *(char **)line.commands->pdata[i]);
        if (!check_command(rules, line.commands->pdata[i], error))
            return false;
        if (must_ask(rules, line.commands->pdata[i]))
            *to_ask = text;
    }
    for (guint i = 0; i < line.written->len; i++)
        if ((!moves || g_path_is_absolute(line.written->pdata[i])) &&
            !check_write(rules, cwd, line.written->pdata[i], error))
            return false;
    return true;
}

bool tools_judge(const json_t *rules, const json_t *call, const char **to_ask, GError **error)
{
    const char *tool = json_get_text(call, "tool_name"), *cwd = json_get_string(call, "cwd") ?: "/";
    const json_t *input = json_object_get(call, "tool_input");
    const char *path =
        json_get_string(input, "file_path") ?: json_get_string(input, "notebook_path");
    if (!g_path_is_absolute(cwd))
        cwd = "/";
    if (g_strv_contains(GIT_ARGS("WebFetch", "WebSearch", "web_fetch", "google_web_search"), tool))
        return is_on(rules, "web") ||
               fail(error, "the web is off in this run; work from the repository, or ask the user");
    if (g_strv_contains(
            GIT_ARGS("Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace"), tool))
        return !path || check_write(rules, cwd, path, error);
    if (g_strv_contains(GIT_ARGS("Bash", "run_shell_command"), tool))
        return check_shell(rules, cwd, json_get_text(input, "command"), to_ask, error);
    return true;
}
