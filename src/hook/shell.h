/* Splits a shell command line into its commands and the files that it redirects output to, without
 * running it. tools.c uses the result to warn a coding agent early. The parse is approximate and
 * easily fooled, so no security decision may depend on it. This module does no I/O. */
#pragma once

#include <glib.h>

typedef struct {
    GPtrArray
        *commands;      /* of GStrv: each simple command's words, from the program's base name on */
    GPtrArray *written; /* of char *: the targets of output redirections */
} ShellLine;

/* Parses `text` into `line`, which the caller clears. It never fails. */
void shell_read(const char *text, ShellLine *line);
void shell_line_clear(ShellLine *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShellLine, shell_line_clear)
