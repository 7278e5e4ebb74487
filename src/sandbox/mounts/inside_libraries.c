#include "sandbox/mounts/inside_libraries.h"

#include "inside_config.h"

#include <link.h>
#include <sys/auxv.h>

static int add_library(struct dl_phdr_info *library, size_t size G_GNUC_UNUSED, void *plan)
{
    /* The program itself and the kernel's vDSO have no path. */
    const char *name = strrchr(library->dlpi_name, '/');
    if (!name)
        return 0;
    bool is_loader = library->dlpi_addr == getauxval(AT_BASE);
    g_autofree char *target =
        is_loader ? g_strdup(INSIDE_LOADER) : g_strconcat(INSIDE_LIBRARIES_DIR, name, NULL);
    mount_plan_add(plan, MOUNT_READ_ONLY, target, library->dlpi_name);
    return 0;
}

void inside_libraries_add(MountPlan *plan)
{
    if (!INSIDE_IS_STATIC)
        dl_iterate_phdr(add_library, plan);
}
