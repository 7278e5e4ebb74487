#include "publish/pull_text.h"

#include "base/text.h"
#include "change/commits/change_set.h"
#include "text/client.h"

json_t *pull_text_links(const Remote *remote, const json_t *settings)
{
    json_t *links = json_array();
    json_array_extend(links, json_object_get(settings, "links"));
    if (remote)
        json_array_append_new(links,
                              json_sprintf("https://%s/%s", remote->authority, remote->path));
    return links;
}

json_t *pull_text_check(const TextContext *context, const char *title, const char *body,
                        GError **error)
{
    g_autoptr(json_t) links = pull_text_links(context->remote, context->settings);
    return text_check(title, body, links, context->secrets, error);
}

char *pull_text_add_footer(const char *body, const char *id, const json_t *push)
{
    json_int_t files = json_get_integer(push, "file_count");
    return g_strdup_printf(
        "%s%sMade by Postern run `%s`. Gate verdict: %s (%lld file%s, +%lld -%lld). The gate looks "
        "for secrets and protected paths; it does not review code.",
        body, *body ? "\n\n---\n\n" : "", id,
        json_get_string(json_object_get(push, "gate"), "verdict"), files, text_plural(files),
        json_get_integer(push, "insertions"), json_get_integer(push, "deletions"));
}

/* The title is the first commit's subject. The body is the rest of the message if there is one
 * commit, and a list of the subjects if there are several. */
static void summarise(char *const *messages, char **title, GString *body)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (char *const *message = messages; *message; message++)
        if (**message && !g_str_has_prefix(*message, CHANGE_SET_LEFTOVER_MESSAGE))
            g_ptr_array_add(own, *message);
    for (guint i = 0; i < own->len; i++) {
        const char *message = own->pdata[i];
        size_t subject = strcspn(message, "\n");
        if (i == 0)
            *title = g_strndup(message, subject);
        if (own->len == 1)
            g_string_append(body, message + subject);
        else
            g_string_append_printf(body, "- %.*s\n", (int)subject, message);
    }
}

json_t *pull_text_make(const Record *record, const json_t *wanted, char *const *messages,
                       const TextContext *context, GError **error)
{
    g_autofree char *subject = NULL;
    g_autofree char *plain = g_strconcat(CHANGE_SET_LEFTOVER_MESSAGE, record->id, NULL);
    g_autoptr(GString) summary = g_string_new(NULL);
    summarise(messages, &subject, summary);
    g_string_truncate(summary, TEXT_BODY_BYTES_MAX);
    g_autoptr(json_t) text = pull_text_check(
        context, json_get_string(wanted, "title") ?: subject ?: plain,
        json_get_string(wanted, "body") ?: summary->str, error);
    if (!text) {
        g_prefix_error(error, "the pull request's text: ");
        return NULL;
    }
    const char *title = json_get_text(text, "title"), *body = json_get_text(text, "body");
    return json_pack("{s:s, s:s}", "title", *title ? title : plain, "body", body);
}
