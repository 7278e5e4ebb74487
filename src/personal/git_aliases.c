#include "personal/git_aliases.h"

#include "base/git.h"
#include "personal/tokens.h"

void personal_find_git_aliases(Personal *personal)
{
    Git git = {.cwd = personal->dir ?: "/", .as_user = true};
    g_autoptr(GString) listed = git_run(
        &git, GIT_ARGS("config", "--global", "--includes", "-z", "--get-regexp", "^alias\\."),
        span_of(""), &(int){0}, NULL);
    g_autoptr(GString) config = g_string_new(NULL);
    for (Span rest = listed ? span_of_string(listed) : span_of(""), value, key;
         span_take(&rest, '\0', &value) && span_take(&value, '\n', &key);) {
        g_autofree char *name = span_dup(span_skip(key, strlen("alias.")));
        g_autoptr(GString) text = g_string_new_len(value.data, (gssize)value.len);
        if (strchr(name, '.') || token_may_be_in(text->str)) {
            policy_note(personal->policy->left, "the git alias %s (it may hold a token)", name);
            continue;
        }
        g_string_replace(text, "\\", "\\\\", 0);
        g_string_replace(text, "\"", "\\\"", 0);
        g_string_replace(text, "\n", "\\n", 0);
        g_string_append_printf(config, "[alias]\n\t%s = \"%s\"\n", name, text->str);
    }
    if (config->len == 0)
        return;
    personal_show_bytes(personal, g_string_free_to_bytes(g_steal_pointer(&config)), ".gitconfig");
    policy_note(personal->policy->brought, "git aliases");
}
