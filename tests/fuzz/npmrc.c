/* The input is a ~/.npmrc. Only lines that name a registry may reach the sandbox's copy, and none
 * with a login in its URL. */
#include "personal/npmrc.h"

#include "fuzz.h"

static void check_line(const char *line)
{
    if (!*line || g_str_equal(line, "always-auth=true"))
        return;
    g_assert_true(g_regex_match_simple("^(@.*:)?registry=https?://[^/@]*(/|$)", line,
                                       G_REGEX_RAW | G_REGEX_DOTALL, 0));
}

void fuzz_one(Span input)
{
    g_autoptr(Egress) egress = egress_new();
    g_autoptr(PrivateRegistries) registries = private_registries_new();
    npmrc_parse(registries, egress, input);
    g_auto(GStrv) lines = g_strsplit(registries->npmrc->str, "\n", -1);
    for (char **line = lines; *line; line++)
        check_line(*line);
    for (guint i = 0; i < registries->list->len; i++) {
        const PrivateRegistry *registry = registries->list->pdata[i];
        g_assert_true(host_pattern_parse(registry->target, &(HostPattern){0}, NULL));
        g_assert_null(strpbrk(registry->npmrc_key ?: "", "\r\n"));
    }
}
