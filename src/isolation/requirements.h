/* The programs and files of this host that a back end needs to give a run its own kernel. The back
 * end's find_requirements operation fills them in; see operations.h. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

#include <sys/stat.h>

/* Starts zeroed. All paths are absolute and free of symlinks. */
typedef struct {
    char **programs; /* in the order in which they were added; ends with NULL */
    /* For a VM only. */
    char *kernel;
    char *modules;   /* the directory of the kernel's modules */
    struct stat kvm; /* of /dev/kvm, unless the VM is emulated */
} Requirements;

typedef struct {
    const char *name;
    const char *package;   /* the Debian package that has the program, for the error message */
    const char *places[2]; /* directories to search after the PATH */
} Program;

/* Finds `program`, and appends its path to needs->programs. */
bool requirements_add_program(Requirements *needs, const Program *program, GError **error);

void requirements_clear(Requirements *needs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Requirements, requirements_clear)
