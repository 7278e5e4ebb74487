#include "isolation/requirements.h"

bool requirements_add_program(Requirements *needs, const Program *program, GError **error)
{
    g_autofree char *path = g_find_program_in_path(program->name);
    for (size_t i = 0; !path && i < G_N_ELEMENTS(program->places) && program->places[i]; i++) {
        g_autofree char *there = g_build_filename(program->places[i], program->name, NULL);
        path = g_find_program_in_path(there);
    }
    char *real = path ? realpath(path, NULL) : NULL;
    if (!real)
        return fail(error, "%s is not installed\non Debian or Ubuntu, install the package %s",
                    program->name, program->package);
    guint count = needs->programs ? g_strv_length(needs->programs) : 0;
    needs->programs = g_renew(char *, needs->programs, count + 2);
    needs->programs[count] = real;
    needs->programs[count + 1] = NULL;
    return true;
}

void requirements_clear(Requirements *needs)
{
    g_strfreev(needs->programs);
    g_free(needs->kernel);
    g_free(needs->modules);
}
