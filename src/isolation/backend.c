#include "isolation/backend.h"

#include "isolation/backends/local.h"
#include "isolation/own_kernel.h"
#include "isolation/requirements.h"

bool backend_check(const Isolation *isolation, GError **error)
{
    g_auto(Equipment) equipment = {0};
    return isolation->kind <= ISOLATION_NAMESPACE || equipment_find(isolation, &equipment, error);
}

Sandbox *backend_create(const Isolation *isolation, const SandboxSpec *spec, const char *scratch,
                        GError **error)
{
    if (isolation->kind == ISOLATION_LOCAL)
        return local_create(spec, error);
    return isolation->kind == ISOLATION_NAMESPACE
               ? sandbox_create(spec, error)
               : enclosure_create(isolation, spec, scratch, error);
}
