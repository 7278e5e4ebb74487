#include "edge/agent/event_stream.h"

#define KEY "\"bytes\""

enum {
    LENGTH_BYTES = 4,
    PRELUDE_BYTES = 12,
    CHECKSUM_BYTES = 4,
    /* Values of `matched`, beyond those that count the bytes of KEY. */
    BEFORE_VALUE = sizeof KEY - 1,
    IN_VALUE,
    AFTER_VALUE,
};

static int base64_value(char byte)
{
    static const char alphabet[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/";
    const char *found = memchr(alphabet, byte, sizeof alphabet - 1);
    return found ? (int)(found - alphabet) : -1;
}

/* Returns the next byte of the event, or -1 if `byte` completes none. */
static int take_payload(EventStream *stream, char byte)
{
    if (stream->matched < BEFORE_VALUE) {
        stream->matched =
            (uint8_t)(byte == KEY[stream->matched] ? stream->matched + 1 : byte == '"');
        return -1;
    }
    if (byte == '"' && stream->matched < AFTER_VALUE)
        stream->matched++;
    /* This skips the padding, and the backslash of an escaped slash. */
    int value = stream->matched == IN_VALUE ? base64_value(byte) : -1;
    if (value < 0)
        return -1;
    stream->bits = (uint16_t)(stream->bits << 6 | value);
    stream->bit_count += 6;
    if (stream->bit_count < 8)
        return -1;
    stream->bit_count -= 8;
    return stream->bits >> stream->bit_count & 0xff;
}

/* Returns as take_payload() does. */
static int take_byte(EventStream *stream, char byte)
{
    uint32_t at = stream->offset++;
    if (at < 2 * LENGTH_BYTES) {
        uint32_t *length = at < LENGTH_BYTES ? &stream->frame_bytes : &stream->header_bytes;
        *length = *length << 8 | (uint8_t)byte;
        return -1;
    }
    uint64_t payload_start = (uint64_t)PRELUDE_BYTES + stream->header_bytes;
    if (payload_start + CHECKSUM_BYTES > stream->frame_bytes)
        stream->is_broken = true;
    else if (stream->offset == stream->frame_bytes)
        *stream = (EventStream){0};
    else if (at >= payload_start && at < stream->frame_bytes - CHECKSUM_BYTES)
        return take_payload(stream, byte);
    return -1;
}

Span event_stream_take(EventStream *stream, Span *in, char *out, size_t size)
{
    size_t at = 0, len = 0;
    while (at < in->len && len < size && !stream->is_broken) {
        int decoded = take_byte(stream, in->data[at++]);
        if (decoded >= 0)
            out[len++] = (char)decoded;
    }
    *in = span_skip(*in, stream->is_broken ? in->len : at);
    return (Span){out, len};
}
