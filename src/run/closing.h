/* The steps that end a run without losing its work. For run.c alone. */
#pragma once

#include "run/context.h"

/* Once the command is dead: rescues its worktrees, and removes its other temporary files. */
void closing_clear_temporary_files(Run *run);

/* Saves the records. If that fails, a run that had started keeps its files for a later recovery,
 * and one that had not is removed. */
bool closing_save(const Run *run, GError **error);

/* Once the records are saved. */
void closing_clean_up(const Run *run);
