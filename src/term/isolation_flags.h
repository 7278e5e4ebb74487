/* Turns a choice of isolation back into command-line flags, for a program that starts `postern` and
 * wants it to use the same kind of sandbox. */
#pragma once

#include "policy/config/isolation.h"

/* Appends the flags to `words`, each as one word such as "--isolation=vm". Appends none for
 * namespaces, the default. The path of a VM's kernel is made absolute. */
void isolation_flags_add(GStrvBuilder *words, const Isolation *isolation);
