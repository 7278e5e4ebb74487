/* The names of runs. A run is given its name when its sandbox is built, and a follow-up shares the
 * name of the run that it continues. The index, in the state directory, has an empty file
 * names/NAME/ID for each run, so that finding a name reads no record. An entry whose run is gone
 * counts for nothing.
 *
 * A name begins with a letter, and an id with a digit, so neither can be taken for the other. */
#pragma once

#include "base/error.h"

enum {
    RUN_NAME_BYTES_MAX = 40
};

/* Fails unless `name` has the form of a name. The message does not quote it. */
bool run_name_check(const char *name, GError **error);

/* Returns the id of the newest run called `name`, or NULL. `name` may be any text. */
char *run_name_find(const char *state, const char *name);

/* Fails if some run is called `name`. */
bool run_name_check_free(const char *state, const char *name, GError **error);

/* Gives a name to the run `id`, whose directory must exist, and returns that name. It is `wanted`
 * if that is set; otherwise `inherited`, the name of the run that this one continues; otherwise a
 * new one, such as "brisk-otter". Fails if `wanted` is taken and is not `inherited`. */
char *run_name_give(const char *state, const char *id, const char *wanted, const char *inherited,
                    GError **error);

/* Removes a run's entry from the index. `name` may be NULL. */
void run_name_forget(const char *state, const char *id, const char *name);
