/* Makes command-line flags from the table of run options in model/run_options.h, and reads what
 * the user typed into a RunSpec. `postern` and the client for a server both use this, so that
 * their flags agree. Call option_flags_new(), pass option_flags_entries() to command_parse(),
 * and then call option_flags_read(). */
#pragma once

#include "model/run_spec.h"

typedef struct OptionFlags OptionFlags;

/* Makes the flags of the command that `form` stands for, such as FORM_RUN for `postern run`.
 * `own` lists further flags of that command and ends with an empty entry; it may be NULL. */
OptionFlags *option_flags_new(RunForm form, const GOptionEntry *own);
void option_flags_free(OptionFlags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OptionFlags, option_flags_free)

/* Returns the option table for command_parse(). The table belongs to `flags`. */
const GOptionEntry *option_flags_entries(const OptionFlags *flags);

/* For a form with a switch that may have a value, such as --continue=RUN: call this before
 * command_parse(). It takes such values out of `argv`, up to the first word that is no option. */
void option_flags_take_values(OptionFlags *flags, char **argv);

/* Fills `spec` from the parsed flags. `command` is the command to run, or NULL if the form has
 * none. Fails for a bad value, or for flags that do not go together. The caller must clear
 * `spec` even after a failure. */
bool option_flags_read(const OptionFlags *flags, char **command, RunSpec *spec, GError **error);
