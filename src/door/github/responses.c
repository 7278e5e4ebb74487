#include "door/github/responses.h"

#include "base/json.h"

char *github_rest_error(const char *message, unsigned status)
{
    g_autofree char *digits = g_strdup_printf("%u", status);
    g_autoptr(json_t) body =
        json_pack("{s:o, s:s}", "message", json_text(message), "status", digits);
    return json_print(body, false);
}

char *github_graphql_error(const char *message, bool is_failure)
{
    g_autoptr(json_t) body =
        json_pack("{s:[{s:s, s:o}]}", "errors", "type", is_failure ? "INTERNAL" : "FORBIDDEN",
                  "message", json_text(message));
    return json_print(body, false);
}

char *github_link_by_name(Span link, const Remote *remote)
{
    g_autoptr(GRegex) numbered = g_regex_new("/repositories/[0-9]+", G_REGEX_RAW, 0, NULL);
    g_autofree char *named = g_strconcat("/repos/", remote->path, NULL);
    g_autofree char *text = span_dup(link);
    return g_regex_replace_literal(numbered, text, -1, 0, named, 0, NULL);
}
