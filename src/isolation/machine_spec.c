#include "isolation/machine_spec.h"

#include "base/fd.h"
#include "isolation/link/link.h"

/* A GVariant and not JSON, because arguments, variables and paths need not be UTF-8. */
#define SPEC_TYPE "(sbbu(tttt)aayaayay(iii)a(uqb)a(uayt)aayay)"

int machine_spec_to_fd(const MachineSpec *spec, GError **error)
{
    g_auto(GVariantBuilder) ports = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(uqb)"));
    g_auto(GVariantBuilder) mounts = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(uayt)"));
    for (guint i = 0; i < spec->ports->len; i++) {
        const LoopbackPort *port = &g_array_index(spec->ports, LoopbackPort, i);
        g_variant_builder_add(&ports, "(uqb)", port->address, port->port, port->datagram);
    }
    for (guint i = 0; i < spec->mounts->len; i++) {
        const Mount *mount = spec->mounts->pdata[i];
        g_variant_builder_add(&mounts, "(u^ayt)", mount->kind, mount->target, mount->size_bytes);
    }
    const Limits *limits = &spec->limits;
    g_autoptr(GVariant) whole = g_variant_ref_sink(g_variant_new(
        "(sbbu(tttt)^aay^aay^ay(iii)a(uqb)a(uayt)^aay^ay)", spec->backend, spec->emulate,
        spec->root, spec->filtering, limits->pids, limits->memory_bytes, limits->millicpus,
        limits->disk_bytes, spec->argv, spec->env, spec->cwd, spec->streams[0], spec->streams[1],
        spec->streams[2], &ports, &mounts, spec->programs, spec->disk));
    return fd_from_bytes((Span){g_variant_get_data(whole), g_variant_get_size(whole)}, error);
}

bool machine_spec_from_fd(int fd, MachineSpec *spec, GError **error)
{
    GString *text = fd_read_all(fd, LINK_FILE_MAX, error);
    if (!text)
        return false;
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(SPEC_TYPE), bytes, FALSE));
    g_autoptr(GVariantIter) ports = NULL, mounts = NULL;
    gboolean emulate = FALSE, root = FALSE, datagram = FALSE;
    *spec = (MachineSpec){.ports = g_array_new(FALSE, FALSE, sizeof(LoopbackPort)),
                          .mounts = mount_plan_new()};
    Limits *limits = &spec->limits;
    g_variant_get(whole, "(sbbu(tttt)^aay^aay^ay(iii)a(uqb)a(uayt)^aay^ay)", &spec->backend,
                  &emulate, &root, &spec->filtering, &limits->pids, &limits->memory_bytes,
                  &limits->millicpus, &limits->disk_bytes, &spec->argv, &spec->env, &spec->cwd,
                  &spec->streams[0], &spec->streams[1], &spec->streams[2], &ports, &mounts,
                  &spec->programs, &spec->disk);
    spec->emulate = emulate;
    spec->root = root;
    for (LoopbackPort port;
         g_variant_iter_next(ports, "(uqb)", &port.address, &port.port, &datagram);) {
        port.datagram = datagram;
        g_array_append_val(spec->ports, port);
    }
    for (Mount mount;
         g_variant_iter_next(mounts, "(u^&ayt)", &mount.kind, &mount.target, &mount.size_bytes);)
        mount_plan_add(spec->mounts, mount.kind, mount.target, NULL)->size_bytes = mount.size_bytes;
    return true;
}

void machine_spec_clear(MachineSpec *spec)
{
    g_strfreev(spec->argv);
    g_strfreev(spec->env);
    g_strfreev(spec->programs);
    g_free(spec->backend);
    g_free(spec->cwd);
    g_free(spec->disk);
    g_clear_pointer(&spec->ports, g_array_unref);
    g_clear_pointer(&spec->mounts, g_ptr_array_unref);
}
