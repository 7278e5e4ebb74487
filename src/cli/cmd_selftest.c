#include "cli/command.h"
#include "cli/ui.h"

int command_selftest(char ***argv)
{
    gboolean as_json = FALSE;
    gboolean control = FALSE;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the result as JSON"},
        {"control", 0, 0, G_OPTION_ARG_NONE, &control,
         "Use no sandbox, and expect each probe to reach its canary"},
        {NULL},
    };
    if (!command_parse(
            argv, "[PROBE...]",
            "Runs a hostile repository against canaries of its own, and says what held.\n"
            "Exits with 1 if a probe failed, and with 2 if one could not be run.",
            entries))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autofree char *self = g_file_read_link("/proc/self/exe", &error);
    if (!self) {
        ui_say("%s", error->message);
        return EXIT_USAGE;
    }
    g_auto(GStrv) rest = command_arguments(as_json ? "json" : "table", *argv + 1);
    g_auto(GStrv) words = command_arguments(control ? "control" : self, rest);
    return command_become("postern-selftest", words);
}
