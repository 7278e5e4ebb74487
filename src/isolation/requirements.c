#include "isolation/requirements.h"

#include <errno.h>
#include <glob.h>
#include <unistd.h>

#define KERNEL_PREFIX "vmlinuz-"

typedef struct {
    const char *name;
    const char *package;
    const char *places[2]; /* where it may be, if not on the PATH */
} Program;

static bool add_program(GStrvBuilder *found, const Program *program, GError **error)
{
    g_autofree char *path = g_find_program_in_path(program->name);
    for (size_t i = 0; !path && i < G_N_ELEMENTS(program->places) && program->places[i]; i++) {
        g_autofree char *there = g_build_filename(program->places[i], program->name, NULL);
        path = g_find_program_in_path(there);
    }
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    if (!real)
        return fail(error, "%s is not installed\nDebian and Ubuntu have it in %s", program->name,
                    program->package);
    g_strv_builder_add(found, real);
    return true;
}

static char *newest_kernel(void)
{
    glob_t found;
    if (glob("/boot/" KERNEL_PREFIX "*", 0, NULL, &found) != 0)
        return NULL;
    const char *newest = found.gl_pathv[0];
    for (size_t i = 1; i < found.gl_pathc; i++)
        if (strverscmp(found.gl_pathv[i], newest) > 0)
            newest = found.gl_pathv[i];
    char *path = g_strdup(newest);
    globfree(&found);
    return path;
}

/* The modules are where a kernel's package puts them, seen from the kernel. */
static bool find_kernel(const char *named, Equipment *equipment, GError **error)
{
    g_autofree char *path = named ? g_strdup(named) : newest_kernel();
    if (!path)
        return fail(error, "there is no kernel in /boot\ninstall one, such as "
                           "linux-image-cloud-amd64, or name one with --vm-kernel");
    if (!(equipment->kernel = realpath(path, NULL)) || access(equipment->kernel, R_OK) < 0)
        return fail(error,
                    "cannot read the kernel %s: %s\nmake it readable, or name another with "
                    "--vm-kernel",
                    path, g_strerror(errno));
    g_autofree char *dir = g_path_get_dirname(equipment->kernel);
    const char *name = strrchr(equipment->kernel, '/') + 1;
    if (!g_str_has_prefix(name, KERNEL_PREFIX))
        return fail(error, "the kernel %s must be named " KERNEL_PREFIX "VERSION", path);
    const char *version = name + strlen(KERNEL_PREFIX);
    for (const char *const *lib = (const char *[]){"../lib", "../usr/lib", NULL}; *lib; lib++) {
        g_autofree char *modules = g_build_filename(dir, *lib, "modules", version, NULL);
        g_autofree char *list = g_build_filename(modules, "modules.dep", NULL);
        if (access(list, R_OK) == 0 && (equipment->modules = realpath(modules, NULL)))
            return true;
    }
    return fail(error,
                "the kernel %s has no ../lib/modules/%s/modules.dep\n"
                "for a package that was only unpacked, depmod -b makes it",
                path, version);
}

static bool find_kvm(Equipment *equipment, GError **error)
{
    if (stat(EQUIPMENT_KVM, &equipment->kvm) < 0 || access(EQUIPMENT_KVM, R_OK | W_OK) < 0)
        return fail(error, "cannot use " EQUIPMENT_KVM ": %s\n%s; or add --emulate, which is slow",
                    g_strerror(errno),
                    errno == EACCES ? "join the group that owns it" : "switch virtualisation on");
    return true;
}

static bool find_for_vm(const Isolation *isolation, GStrvBuilder *found, Equipment *equipment,
                        GError **error)
{
    static const Program qemu = {"qemu-system-x86_64", "qemu-system-x86"};
    static const Program virtiofsd = {"virtiofsd",
                                      "virtiofsd, or before that in qemu-system-common",
                                      {"/usr/libexec", "/usr/lib/qemu"}};
    static const Program mke2fs = {"mke2fs", "e2fsprogs", {"/usr/sbin", "/sbin"}};
#ifndef __x86_64__
    return fail(error, "QEMU has its microvm machine for x86-64 alone");
#endif
    return add_program(found, &qemu, error) && add_program(found, &virtiofsd, error) &&
           (!isolation->root_in_vm || add_program(found, &mke2fs, error)) &&
           find_kernel(isolation->kernel, equipment, error) &&
           (isolation->emulate || find_kvm(equipment, error));
}

bool equipment_find(const Isolation *isolation, Equipment *equipment, GError **error)
{
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    if (!(isolation->kind == ISOLATION_VM
              ? find_for_vm(isolation, found, equipment, error)
              : add_program(found, &(Program){"runsc", "runsc"}, error)))
        return fail_prefix(error,
                           "isolation %s is not available: ", isolation_name(isolation->kind));
    equipment->programs = g_strv_builder_end(found);
    return true;
}

void equipment_clear(Equipment *equipment)
{
    g_strfreev(equipment->programs);
    g_free(equipment->kernel);
    g_free(equipment->modules);
}
