/* The build includes this ahead of every source file. It turns a call to a C library function that
 * has no bound, or that runs a shell, into a build error. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef sprintf
#define sprintf(...) banned_sprintf
#define vsprintf(...) banned_vsprintf
#define strcpy(...) banned_strcpy
#define strncpy(...) banned_strncpy
#define strcat(...) banned_strcat
#define strncat(...) banned_strncat
#define strtok(...) banned_strtok
#define system(...) banned_system
#define popen(...) banned_popen

/* GLib's option parser takes `--force=false` for `--force`; use command_parse(). GLib's header
 * declares these later, so they are renamed, and a call fails when it is linked. */
#define g_option_context_parse banned_use_command_parse
#define g_option_context_parse_strv banned_use_command_parse_strv
