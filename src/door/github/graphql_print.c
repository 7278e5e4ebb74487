/* graphql_print(), declared in graphql.h: writes a parsed document back out as compact text. */
#include "door/github/graphql.h"

static void print(GString *out, const GqlNode *node);

/* Nothing at all if there are no nodes, unless `always`. */
static void print_all(GString *out, const GPtrArray *nodes, const char *open, const char *close,
                      bool always)
{
    if (nodes->len == 0 && !always)
        return;
    g_string_append(out, open);
    for (guint i = 0; i < nodes->len; i++)
        print(i > 0 ? g_string_append_c(out, ' ') : out, nodes->pdata[i]);
    g_string_append(out, close);
}

/* All that comes before the arguments. */
static void print_start(GString *out, const GqlNode *node)
{
    const char *name = node->name ?: "", *text = node->text;
    switch (node->kind) {
    case GQL_OPERATION:
        g_string_append_printf(out, "%s %s", text, name);
        break;
    case GQL_FRAGMENT:
        g_string_append_printf(out, "fragment %s on %s", name, text);
        break;
    case GQL_FIELD:
        g_string_append_printf(out, "%s%s%s", text ?: "", text ? ":" : "", name);
        break;
    case GQL_SPREAD:
    case GQL_INLINE:
        g_string_append_printf(out, "...%s%s", text ? "on " : "", text ?: name);
        break;
    case GQL_DIRECTIVE:
        g_string_append_printf(out, "@%s", name);
        break;
    case GQL_DECLARATION:
        g_string_append_printf(out, "$%s:%s%s", name, text, node->value ? "=" : "");
        break;
    case GQL_ARGUMENT:
        g_string_append_printf(out, "%s:", name);
        break;
    case GQL_VARIABLE:
        g_string_append_printf(out, "$%s", name);
        break;
    default:
        g_string_append(out, text);
    }
}

static void print(GString *out, const GqlNode *node)
{
    if (node->kind == GQL_STRING) {
        g_autoptr(json_t) value = json_string(node->text);
        g_autofree char *quoted = json_print(value, false);
        g_string_append(out, quoted);
    } else if (node->kind == GQL_LIST) {
        print_all(out, node->children, "[", "]", true);
    } else if (node->kind == GQL_OBJECT) {
        print_all(out, node->arguments, "{", "}", true);
    } else {
        print_start(out, node);
        if (node->value)
            print(out, node->value);
        print_all(out, node->arguments, "(", ")", false);
        if (node->skipped)
            g_string_append(out, " @skip(if:true)");
        else
            print_all(out, node->directives, " ", "", false);
        print_all(out, node->children, "{", "}", false);
    }
}

char *graphql_print(const GqlNode *document)
{
    GString *out = g_string_new(NULL);
    print_all(out, document->children, "", "", false);
    print_all(out, document->arguments, " ", "", false);
    return g_string_free(out, FALSE);
}
