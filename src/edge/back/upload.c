#include "edge/back/upload.h"

#include "edge/transport/wire.h"

static Span unsent(const Upload *upload)
{
    const GString *body = upload->held ?: upload->copy;
    return body ? span_skip(span_of_string(body), upload->sent_bytes) : span_of("");
}

void upload_clear(Upload *upload)
{
    if (!upload->copy)
        return;
    upload->proxy->copied_bytes -= upload->copy->len;
    upload->is_partly_gone = true;
    g_string_free(g_steal_pointer(&upload->copy), TRUE);
}

static void free_needless_copy(Upload *upload)
{
    if (!upload->keeps_copy && unsent(upload).len == 0)
        upload_clear(upload);
}

void upload_stop_keeping(Upload *upload)
{
    upload->keeps_copy = false;
    free_needless_copy(upload);
}

void upload_set_whole(Upload *upload, const GString *body)
{
    upload->held = body;
    upload->has_ended = true;
}

void upload_start(Upload *upload, bool keep_copy)
{
    upload->sent_bytes = 0;
    upload->end_is_sent = false;
    upload->keeps_copy = keep_copy;
}

bool upload_can_restart(const Upload *upload)
{
    return !upload->is_partly_gone;
}

bool upload_catch_up(Upload *upload, Side *back)
{
    for (Span piece; (piece = unsent(upload)).len > 0; upload->sent_bytes += piece.len) {
        if (back->ops->is_full(back))
            return false;
        piece.len = MIN(piece.len, WIRE_FULL_BYTES);
        back->ops->data(back, piece);
    }
    free_needless_copy(upload);
    if (upload->has_ended && !upload->end_is_sent) {
        upload->end_is_sent = true;
        back->ops->end(back, upload->trailers);
    }
    return true;
}

void upload_data(Upload *upload, Side *back, Span data)
{
    if (data.len == 0)
        return;
    back->ops->data(back, data);
    if (upload->sent_bytes + data.len > UPLOAD_COPY_BYTES_MAX ||
        upload->proxy->copied_bytes + data.len > UPLOAD_COPIES_BYTES_MAX)
        upload_stop_keeping(upload);
    if (!upload->keeps_copy) {
        upload->is_partly_gone = true;
        return;
    }
    upload->copy = upload->copy ?: g_string_sized_new(data.len);
    g_string_append_len(upload->copy, data.data, (gssize)data.len);
    upload->sent_bytes += data.len;
    upload->proxy->copied_bytes += data.len;
}

void upload_end(Upload *upload, Side *back, const HttpHead *trailers)
{
    upload->has_ended = true;
    upload->trailers = trailers;
    upload_catch_up(upload, back);
}
