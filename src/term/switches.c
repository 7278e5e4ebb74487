#include "term/switches.h"

#include "base/span.h"

static bool is_switch(const GOptionEntry *entry)
{
    return entry->arg == G_OPTION_ARG_NONE ||
           (entry->arg == G_OPTION_ARG_CALLBACK && (entry->flags & G_OPTION_FLAG_NO_ARG));
}

/* `word` is "--NAME" or "--NAME=VALUE". NULL if there is no such option. */
static const GOptionEntry *find_option(const GOptionEntry *entries, const char *word)
{
    Span name = {word + 2, strcspn(word + 2, "=")};
    for (; entries->long_name; entries++)
        if (span_is(name, entries->long_name))
            return entries;
    return NULL;
}

/* Returns the value that was given to the switch at words[0], or NULL. In `run --quiet false`,
 * the last word is the command to run, and not a value. */
static const char *value_of_switch(char *const *words, bool takes_command)
{
    const char *equals = strchr(words[0], '=');
    if (equals)
        return equals + 1;
    return g_strcmp0(words[1], "false") == 0 && (!takes_command || words[2]) ? words[1] : NULL;
}

bool switches_check(char *const *words, const GOptionEntry *entries, bool takes_command,
                    GError **error)
{
    /* The loop below knows which words are values only for these kinds of option. */
    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        g_assert(is_switch(entry) ||
                 (!entry->short_name && !(entry->flags & G_OPTION_FLAG_OPTIONAL_ARG)));

    for (; *words && !g_str_equal(*words, "--"); words++) {
        if (takes_command && (**words != '-' || g_str_equal(*words, "-")))
            break;
        const GOptionEntry *option =
            g_str_has_prefix(*words, "--") ? find_option(entries, *words) : NULL;
        if (!option)
            continue;
        if (!is_switch(option)) {
            words += !strchr(*words, '=') && words[1];
            continue;
        }
        const char *value = value_of_switch(words, takes_command);
        if (value && !g_str_equal(value, "true"))
            return fail(
                error,
                "--%s is a switch, and cannot be set to \"%.80s\"; give it alone, or leave it out",
                option->long_name, value);
    }
    return true;
}
