#include "isolation/backend.h"

#include "isolation/backends/gvisor.h"
#include "isolation/backends/local.h"
#include "isolation/backends/qemu.h"
#include "isolation/backends/vm.h"
#include "isolation/own_kernel.h"

static Sandbox *namespace_create(const Backend *backend G_GNUC_UNUSED,
                                 const BackendRequest *request, GError **error)
{
    return sandbox_create(request->spec, error);
}

static const Backend backends[ISOLATION_KIND_END] = {
    [ISOLATION_LOCAL] = {local_create},
    [ISOLATION_NAMESPACE] = {namespace_create},
    [ISOLATION_GVISOR] = {own_kernel_create, gvisor_find_requirements, gvisor_prepare, gvisor_start,
                          "gVisor"},
    [ISOLATION_VM] = {own_kernel_create, vm_find_requirements, vm_prepare, qemu_start, "the VM"},
};

bool backend_check(const Isolation *isolation, GError **error)
{
    const Backend *backend = &backends[isolation->kind];
    g_auto(Requirements) needs = {0};
    return !backend->find_requirements ||
           own_kernel_find_requirements(backend, isolation, &needs, error);
}

Sandbox *backend_create(const Isolation *isolation, const SandboxSpec *spec, const char *scratch,
                        GError **error)
{
    const Backend *backend = &backends[isolation->kind];
    return backend->create(backend, &(BackendRequest){isolation, spec, scratch}, error);
}

const Backend *backend_named(const char *name)
{
    IsolationKind kind = isolation_named(name);
    return kind ? &backends[kind] : NULL;
}
