/* `postern selftest`: checks that the chosen kind of sandbox is available, and then executes
 * postern-selftest, which tests it. */
#include "cli/commands.h"
#include "cli/setting_flags.h"
#include "isolation/backend.h"
#include "term/isolation_flags.h"
#include "term/print.h"

/* Returns the flags that postern-selftest is to give each of its runs, one on each line. */
static char *choose_isolation_flags(const SettingWords *settings, GError **error)
{
    g_autoptr(Config) config = setting_words_read(settings, error);
    Isolation isolation;
    if (!config || !isolation_settle(config, &isolation, error) ||
        !backend_check(&isolation, error))
        return NULL;
    if (isolation_is_unconfined(isolation.kind)) {
        error_set(error, "--isolation local has no sandbox to test; to see what a run can reach "
                         "without one, use --control");
        return NULL;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    isolation_flags_add(builder, &isolation);
    g_auto(GStrv) flags = g_strv_builder_end(builder);
    return g_strjoinv("\n", flags);
}

int command_selftest(char ***argv)
{
    gboolean as_json = FALSE;
    gboolean control = FALSE;
    g_auto(SettingWords) settings = {0};
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the result as JSON"},
        {"control", 0, 0, G_OPTION_ARG_NONE, &control,
         "Use no sandbox, to show that each probe can reach its target"},
        ISOLATION_FLAGS(&settings),
        {NULL},
    };
    if (!command_parse(
            argv, "[PROBE...]",
            "Tests the sandbox: a hostile repository probes for fake secrets, files and servers.\n"
            "Exits with 1 if a probe failed, and with 2 if one could not be run.",
            entries))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autofree char *flags = choose_isolation_flags(&settings, &error);
    g_autofree char *self = flags ? g_file_read_link("/proc/self/exe", &error) : NULL;
    if (!self) {
        term_say("%s", error->message);
        return EXIT_USAGE;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, control ? "control" : self, as_json ? "json" : "table", flags,
                            NULL);
    g_strv_builder_addv(builder, (const char **)*argv + 1);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return command_become("postern-selftest", words);
}
