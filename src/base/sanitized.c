/* Linked into every program of a sanitized build, and into no other.
 *
 * Before version 2.76, GLib takes GString, GPtrArray, GError and others from a pool of its own, in
 * which ASan sees neither a use after free nor a leak. G_SLICE=always-malloc turns the pool off.
 * GLib reads the variable before main(), and helpers start with a cleared environment, so the
 * program answers that one question itself. */
#include <stdlib.h>
#include <string.h>

char *getenv(const char *name)
{
    return strcmp(name, "G_SLICE") == 0 ? "always-malloc" : secure_getenv(name);
}
