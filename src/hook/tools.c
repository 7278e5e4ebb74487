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
        g_autofree char *below = g_ascii_strdown(path + strlen(*top), -1);
        if (!is_on(rules, "write"))
            return fail(error,
                        "the repository is read-only in this run; describe the change instead");
        if (!is_on(rules, "github") && g_str_has_prefix(below, "/.github/"))
            return fail(error,
                        "a change under .github/ would get the whole run refused; do not edit it, "
                        "but tell the user what to change there");
    }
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
        char **words = line.commands->pdata[i];
        moves |= g_strv_contains(GIT_ARGS("cd", "pushd"), words[0]);
        if (g_str_equal(words[0], "sudo"))
            return fail(error, "there is no root here, so sudo cannot work; install into the "
                               "project or your home directory instead");
        if (must_ask(rules, words))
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
    /* The model's provider carries these out, so the edge could not hold them to the allowlist. */
    if (g_strv_contains(GIT_ARGS("WebSearch", "web_fetch", "google_web_search"), tool))
        return is_on(rules, "web") ||
               fail(error, "the model provider's web tools are off in this run; use curl for a "
                           "host that the run allows, or ask the user");
    if (g_strv_contains(
            GIT_ARGS("Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace"), tool))
        return !path || check_write(rules, cwd, path, error);
    if (g_strv_contains(GIT_ARGS("Bash", "run_shell_command"), tool))
        return check_shell(rules, cwd, json_get_text(input, "command"), to_ask, error);
    return true;
}
