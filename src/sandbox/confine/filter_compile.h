/* For the small programs that compile seccomp filters during the build, because compiling one
 * takes longer than a whole start-up. Each prints C source on stdout and exits on any failure. */
#pragma once

#include <seccomp.h>

/* Calls of another architecture kill the process. */
scmp_filter_ctx filter_begin(uint32_t default_action);

/* `names` is separated by spaces. A call that this architecture lacks is left out; a name that
 * libseccomp does not know fails the build, unless it ends in '?'. */
void filter_add(scmp_filter_ctx filter, uint32_t action, const char *names);

/* One call, when the low 32 bits of argument `arg`, masked, equal `value`. */
void filter_add_if(scmp_filter_ctx filter, uint32_t action, const char *name, unsigned arg,
                   uint32_t mask, uint32_t value);

/* One call, when the low 32 bits of two arguments have these values. */
void filter_add_if_both(scmp_filter_ctx filter, uint32_t action, const char *name, unsigned arg,
                        uint32_t value, unsigned other_arg, uint32_t other_value);

/* Prints the definition of `const struct sock_fprog SYMBOL`, and frees the filter. */
void filter_print(scmp_filter_ctx filter, const char *symbol);
