#include "personal/tokens.h"

#include <glib.h>

static bool has_match(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

bool token_is_in_url(const char *text)
{
    return strchr(text, '@') && has_match("://(?!git@)[^/\\s$@]++@", text);
}

bool token_may_be_in(const char *text)
{
    static const char patterns[] =
        /* A value after a telling word: --token X, API_KEY=X, "Authorization: X". */
        "(?i:(?:token|key|secret|pass|password|passwd|_pwd|_pat|credentials?|cookie|auth|"
        "authorization)(?:_\\w*+)?[\"']?\\s*+[=:]\\s*+[\"']?(?!bearer\\s+\\$)[^\\s$/~{*\"']|"
        /* A password for a database's client: -u NAME -p X. */
        "\\s-u.*\\s-p\\s*+[^\\s$]|"
        "(?:(?<!\\S)--?[\\w-]*(?:token|key|secret|password|auth)|bearer)\\s++[\"']?[^\\s$/~{\"'-])|"
        /* A long word with letters and digits, a longer one in mixed case, or a UUID. */
        "(?<![[:alnum:]])(?:(?=[[:alpha:]]*+\\d)(?=\\d*+[[:alpha:]])[[:alnum:]]{16}|"
        "(?=[a-z]*+[A-Z])[[:alpha:]]{28}|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-)";
    return token_is_in_url(text) || has_match(patterns, text);
}
