#include "model/order.h"

static const CodecField fields[] = {
    CODEC_FIELD(Order, id, CODEC_TEXT),
    CODEC_FIELD(Order, kind, CODEC_ENUM, .names = &run_kind_names),
    CODEC_FIELD(Order, request, CODEC_JSON),
    CODEC_FIELD(Order, lease, CODEC_TEXT),
    CODEC_FIELD(Order, lease_ms, CODEC_INTEGER),
    CODEC_FIELD(Order, project, CODEC_TEXT),
    CODEC_FIELD(Order, project_settings, CODEC_JSON),
    CODEC_FIELD(Order, isolation, CODEC_TEXT),
    CODEC_FIELD(Order, shared, CODEC_FLAG),
    CODEC_FIELD(Order, idle_ms, CODEC_INTEGER),
    CODEC_FIELD(Order, github_host, CODEC_TEXT),
    CODEC_FIELD(Order, repository, CODEC_TEXT),
    CODEC_FIELD(Order, number, CODEC_INTEGER),
    CODEC_FIELD(Order, head, CODEC_TEXT),
    CODEC_FIELD(Order, revoked, CODEC_INTEGER),
    CODEC_FIELD(Order, rotations, CODEC_INTEGER),
    CODEC_FIELD(Order, entries, CODEC_JSON),
    CODEC_FIELD(Order, connection, CODEC_JSON),
    CODEC_FIELD(Order, scope, CODEC_TEXT),
    CODEC_FIELD(Order, record, CODEC_POINTER, .inner = &record_codec),
    CODEC_FIELD(Order, files, CODEC_TEXTS),
    CODEC_FIELD(Order, publication, CODEC_JSON),
    CODEC_FIELD(Order, answer, CODEC_TEXT),
    CODEC_FIELD(Order, home, CODEC_PATH),
    CODEC_FIELD(Order, state, CODEC_PATH),
    CODEC_FIELD(Order, dir, CODEC_PATH),
    CODEC_FIELD(Order, config, CODEC_PATH),
    CODEC_FIELD(Order, server, CODEC_TEXT),
    CODEC_FIELD(Order, stored_tip, CODEC_TEXT),
    CODEC_FIELD(Order, command, CODEC_TEXTS),
};
static const Codec codec = CODEC_OF(Order, fields);

Order *order_new(void)
{
    return codec_new(&codec);
}

Order *order_from_json(const json_t *document, GError **error)
{
    Order *order = codec_read(&codec, document, error);
    if (!order)
        g_prefix_error(error, "the server's order for a run cannot be read: ");
    return order;
}

json_t *order_to_json(const Order *order)
{
    return codec_write(&codec, order);
}

void order_free(Order *order)
{
    codec_free(&codec, order);
}
