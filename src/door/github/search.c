/* GitHub joins repo:, org: and user: with "or", and its advanced syntax has OR, NOT and
 * parentheses. So a query must have one repo: term, outside all quotes and parentheses, and nothing
 * that could stand beside that term or undo it. */
#include "door/github/search.h"

static const Remote *remote_of(Span term, const GPtrArray *remotes)
{
    Span owner, name = span_skip(term, strlen("repo:"));
    if (!span_take(&name, '/', &owner))
        return NULL;
    for (guint i = 0; i < remotes->len; i++)
        if (remote_is_named(remotes->pdata[i], owner, name))
            return remotes->pdata[i];
    return NULL;
}

static bool has_one_scope(const char *query)
{
    g_autofree char *lower = g_ascii_strdown(query, -1);
    const char *first = strstr(lower, "repo:");
    if (!first || strstr(first + 1, "repo:") || strpbrk(query, "\\\t\n\r"))
        return false;
    return !strstr(lower, "org:") && !strstr(lower, "user:") && !strstr(lower, "owner:") &&
           !strstr(lower, "enterprise:");
}

const Remote *search_find_scope(const char *query, const GPtrArray *remotes)
{
    if (!has_one_scope(query))
        return NULL;
    const Remote *scope = NULL;
    int depth = 0;
    bool quoted = false, negated = false;
    for (Span rest = span_of(query), term; span_take(&rest, ' ', &term);) {
        if (!quoted && depth == 0 && !negated && span_starts_with(term, "repo:"))
            scope = remote_of(term, remotes);
        if (term.len > 0)
            negated = memmem(term.data, term.len, "NOT", 3) || term.data[term.len - 1] == '-' ||
                      term.data[term.len - 1] == ':';
        for (size_t i = 0; i < term.len; i++) {
            quoted ^= term.data[i] == '"';
            if (!quoted)
                depth += (term.data[i] == '(') - (term.data[i] == ')');
            bool is_or = i + 1 < term.len && g_ascii_strncasecmp(term.data + i, "or", 2) == 0 &&
                         (i == 0 || !g_ascii_isalnum(term.data[i - 1])) &&
                         (i + 2 == term.len || !g_ascii_isalnum(term.data[i + 2]));
            if (depth < 0 || (is_or && !quoted && depth == 0))
                return NULL;
        }
    }
    return quoted || depth > 0 ? NULL : scope;
}
