#include "server/slack/form.h"

json_t *slack_read_form(Span body)
{
    Span name, value;
    if (!span_take(&body, '&', &value) || !span_take(&value, '=', &name) ||
        !span_is(name, "payload"))
        return NULL;
    g_autofree char *encoded = span_dup(value);
    if (strlen(encoded) != value.len)
        return NULL;
    g_autofree char *text = g_uri_unescape_string(g_strdelimit(encoded, "+", ' '), NULL);
    return text ? json_parse_foreign(span_of(text), 0) : NULL;
}
