/* Makes command-line flags of the table in model/run_options.h, and reads a RunSpec from them. */
#pragma once

#include "model/run_spec.h"

typedef struct OptionFlags OptionFlags;

/* `own` lists the command's other flags, and ends with an empty entry. It may be NULL. */
OptionFlags *option_flags_new(RunForm form, const GOptionEntry *own);
void option_flags_free(OptionFlags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OptionFlags, option_flags_free)

/* All the flags, for command_parse(). They belong to `flags`. */
const GOptionEntry *option_flags_entries(const OptionFlags *flags);

/* Call it after command_parse(). `command` may be NULL. Clear `spec` even after a failure. */
bool option_flags_read(const OptionFlags *flags, char **command, RunSpec *spec, GError **error);
