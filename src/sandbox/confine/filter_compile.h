/* A wrapper around libseccomp for the small programs that compile seccomp filters during the build.
 * Such a program prints its filter as C source on stdout, and filter.h loads it at run time.
 * Compiling at run time would take longer than all the rest of a start-up. Each function exits on
 * any failure. */
#pragma once

#include <seccomp.h>

/* Starts a filter that takes `default_action` on each system call that has no rule. A system call
 * of another architecture kills the process. */
scmp_filter_ctx filter_begin(uint32_t default_action);

/* Adds a rule for each system call in `names`, which are separated by spaces. A call that this
 * architecture lacks is left out. A name that libseccomp does not know fails the build, unless it
 * ends in '?'. */
void filter_add(scmp_filter_ctx filter, uint32_t action, const char *names);

/* Adds a rule for the system call `name` that applies when the low 32 bits of its argument number
 * `arg` (from 0), ANDed with `mask`, equal `value`. */
void filter_add_if(scmp_filter_ctx filter, uint32_t action, const char *name, unsigned arg,
                   uint32_t mask, uint32_t value);

/* Adds a rule for the system call `name` that applies when the low 32 bits of two of its arguments
 * equal the given values. */
void filter_add_if_both(scmp_filter_ctx filter, uint32_t action, const char *name, unsigned arg,
                        uint32_t value, unsigned other_arg, uint32_t other_value);

/* Prints the definition of `const struct sock_fprog SYMBOL`, and frees the filter. */
void filter_print(scmp_filter_ctx filter, const char *symbol);
