#include "server/http/media.h"

/* A browser's built-in viewer needs inline styles, and needs its origin to request more of a
 * video. */
#define MEDIA_POLICY                                                                            \
    "default-src 'none'; img-src 'self'; media-src 'self'; style-src 'unsafe-inline'; sandbox " \
    "allow-same-origin"

typedef struct {
    Media media;
    uint64_t at;
    uint64_t end;
} Flow;

static StreamStep next_piece(void *data, GString *piece)
{
    Flow *flow = data;
    if (!flow->media.read(flow->media.data, flow->at, piece) || piece->len == 0)
        return STREAM_BROKEN;
    flow->at += g_string_truncate(piece, flow->end - flow->at)->len;
    return flow->at < flow->end ? STREAM_MORE : STREAM_END;
}

static void flow_free(void *data)
{
    Flow *flow = data;
    flow->media.free(flow->media.data);
    g_free(flow);
}

/* RFC 9110 section 14.1.2. A field that is not one valid range is ignored, as it may be. */
static bool read_range(const char *field, Flow *flow)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^bytes=(\\d{0,18})-(\\d{0,18})$", field, G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) < 3 || (!*parts[1] && !*parts[2]))
        return false;
    uint64_t first = g_ascii_strtoull(parts[1], NULL, 10),
             last = g_ascii_strtoull(parts[2], NULL, 10);
    if (*parts[1] && *parts[2] && last < first)
        return false;
    flow->at = *parts[1] ? first : flow->end - MIN(last, flow->end);
    flow->end = *parts[1] && *parts[2] ? MIN(last + 1, flow->end) : flow->end;
    return true;
}

json_t *media_send(Call *call, Media media, GError **error)
{
    Flow *flow = g_new(Flow, 1);
    *flow = (Flow){media, 0, media.bytes};
    bool is_part = read_range(call_header(call, "Range") ?: "", flow);
    call->stream = (Stream){media.type, next_piece, flow_free, flow, flow->end - flow->at};
    if (flow->at >= flow->end)
        return refuse(
            error, 416,
            "the requested range is past the end of the file, which has %" G_GUINT64_FORMAT
            " bytes",
            media.bytes);
    if (is_part) {
        call->status = 206;
        call_add_field(call, "Content-Range", "bytes %ju-%ju/%ju", (uintmax_t)flow->at,
                       (uintmax_t)flow->end - 1, (uintmax_t)media.bytes);
    }
    /* The name gets its type's extension, since a file saved as report.html would open as a
     * page. */
    g_autofree char *name = g_uri_escape_string(media.name, NULL, FALSE),
                    *ending = g_strconcat(".", strchr(media.type, '/') + 1, NULL);
    call_add_field(call, "Content-Disposition", "inline; filename*=UTF-8''%s%s", name,
                   g_str_has_suffix(name, ending) ? "" : ending);
    call_add_field(call, "Accept-Ranges", "bytes");
    call_add_field(call, "Content-Security-Policy", MEDIA_POLICY);
    return json_object();
}
