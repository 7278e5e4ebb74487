#include "isolation/machine_spec.h"

#include "base/fd.h"
#include "isolation/link/link.h"

/* Not JSON, since words, variables and paths are bytes. */
#define ORDER_TYPE "(ubbu(tttt)aayaayay(iii)a(uqb)a(uayt)aayay)"

int order_to_fd(const Order *order, GError **error)
{
    g_auto(GVariantBuilder) ports = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(uqb)"));
    g_auto(GVariantBuilder) mounts = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(uayt)"));
    for (guint i = 0; i < order->ports->len; i++) {
        const LoopbackPort *port = &g_array_index(order->ports, LoopbackPort, i);
        g_variant_builder_add(&ports, "(uqb)", port->address, port->port, port->datagram);
    }
    for (guint i = 0; i < order->mounts->len; i++) {
        const Mount *mount = order->mounts->pdata[i];
        g_variant_builder_add(&mounts, "(u^ayt)", mount->kind, mount->target, mount->size_bytes);
    }
    const Limits *limits = &order->limits;
    g_autoptr(GVariant) whole = g_variant_ref_sink(g_variant_new(
        "(ubbu(tttt)^aay^aay^ay(iii)a(uqb)a(uayt)^aay^ay)", order->kind, order->emulate,
        order->root, order->filtering, limits->pids, limits->memory_bytes, limits->millicpus,
        limits->disk_bytes, order->argv, order->env, order->cwd, order->streams[0],
        order->streams[1], order->streams[2], &ports, &mounts, order->programs, order->disk));
    return fd_from_bytes((Span){g_variant_get_data(whole), g_variant_get_size(whole)}, error);
}

bool order_from_fd(int fd, Order *order, GError **error)
{
    GString *text = fd_read_all(fd, LINK_FILE_MAX, error);
    if (!text)
        return false;
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(ORDER_TYPE), bytes, FALSE));
    g_autoptr(GVariantIter) ports = NULL, mounts = NULL;
    gboolean emulate = FALSE, root = FALSE, datagram = FALSE;
    *order = (Order){.ports = g_array_new(FALSE, FALSE, sizeof(LoopbackPort)),
                     .mounts = mount_plan_new()};
    Limits *limits = &order->limits;
    g_variant_get(whole, "(ubbu(tttt)^aay^aay^ay(iii)a(uqb)a(uayt)^aay^ay)", &order->kind, &emulate,
                  &root, &order->filtering, &limits->pids, &limits->memory_bytes,
                  &limits->millicpus, &limits->disk_bytes, &order->argv, &order->env, &order->cwd,
                  &order->streams[0], &order->streams[1], &order->streams[2], &ports, &mounts,
                  &order->programs, &order->disk);
    order->emulate = emulate;
    order->root = root;
    for (LoopbackPort port;
         g_variant_iter_next(ports, "(uqb)", &port.address, &port.port, &datagram);) {
        port.datagram = datagram;
        g_array_append_val(order->ports, port);
    }
    for (Mount mount;
         g_variant_iter_next(mounts, "(u^&ayt)", &mount.kind, &mount.target, &mount.size_bytes);)
        mount_plan_add(order->mounts, mount.kind, mount.target, NULL)->size_bytes =
            mount.size_bytes;
    return true;
}

void order_clear(Order *order)
{
    g_strfreev(order->argv);
    g_strfreev(order->env);
    g_strfreev(order->programs);
    g_free(order->cwd);
    g_free(order->disk);
    g_clear_pointer(&order->ports, g_array_unref);
    g_clear_pointer(&order->mounts, g_ptr_array_unref);
}
