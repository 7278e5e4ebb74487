#include "edge/transport/client_hello.h"

enum {
    RECORD_HANDSHAKE = 22,
    RECORD_HEADER_BYTES = 5,
    VERSION_MAJOR = 3,
    MESSAGE_CLIENT_HELLO = 1,
    MESSAGE_HEADER_BYTES = 4,
    VERSION_AND_RANDOM_BYTES = 34,
    SESSION_ID_BYTES_MAX = 32,
    EXTENSION_SERVER_NAME = 0,
    NAME_TYPE_HOST = 0,
};

static bool take_bytes(Span *in, size_t len, Span *bytes)
{
    if (in->len < len)
        return false;
    *bytes = (Span){in->data, len};
    *in = span_skip(*in, len);
    return true;
}

static size_t number_at(const char *bytes, size_t width)
{
    size_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | (guchar)bytes[i];
    return value;
}

static bool take_number(Span *in, size_t width, size_t *value)
{
    Span bytes;
    if (!take_bytes(in, width, &bytes))
        return false;
    *value = number_at(bytes.data, width);
    return true;
}

/* Bytes that follow their length. */
static bool take_vector(Span *in, size_t width, Span *bytes)
{
    size_t len = 0;
    return take_number(in, width, &len) && take_bytes(in, len, bytes);
}

/* Joins the records of the first message, which must end where a record does. */
static HelloResult gather(Span in, char message[HELLO_BYTES_MAX], size_t *len)
{
    size_t wire_bytes = 0;
    for (unsigned records = 0; records < HELLO_RECORDS_MAX; records++) {
        Span header, fragment;
        if (wire_bytes + RECORD_HEADER_BYTES > HELLO_BYTES_MAX)
            return HELLO_INVALID;
        if (!take_bytes(&in, RECORD_HEADER_BYTES, &header))
            return HELLO_NEED_MORE;
        size_t size = number_at(header.data + 3, 2);
        wire_bytes += RECORD_HEADER_BYTES + size;
        if (header.data[0] != RECORD_HANDSHAKE || header.data[1] != VERSION_MAJOR || size == 0 ||
            wire_bytes > HELLO_BYTES_MAX)
            return HELLO_INVALID;
        if (!take_bytes(&in, size, &fragment))
            return HELLO_NEED_MORE;
        memcpy(message + *len, fragment.data, size);
        *len += size;
        if (*len < MESSAGE_HEADER_BYTES)
            continue;
        size_t wanted = MESSAGE_HEADER_BYTES + number_at(message + 1, 3);
        if (message[0] != MESSAGE_CLIENT_HELLO || wanted > HELLO_BYTES_MAX || *len > wanted)
            return HELLO_INVALID;
        if (*len == wanted)
            return HELLO_WHOLE;
    }
    return HELLO_INVALID;
}

static bool read_server_name(Span extension, Host *name)
{
    Span list, text;
    size_t type = 0;
    return take_vector(&extension, 2, &list) && extension.len == 0 &&
           take_number(&list, 1, &type) && type == NAME_TYPE_HOST && take_vector(&list, 2, &text) &&
           list.len == 0 && host_parse(text, name) != HOST_INVALID;
}

static bool read_extensions(Span extensions, Host *name)
{
    uint8_t seen[(UINT16_MAX + 1) / 8] = {0};
    while (extensions.len > 0) {
        size_t type = 0;
        Span data;
        if (!take_number(&extensions, 2, &type) || !take_vector(&extensions, 2, &data) ||
            seen[type / 8] & 1U << type % 8)
            return false;
        seen[type / 8] |= (uint8_t)(1U << type % 8);
        if (type == EXTENSION_SERVER_NAME && !read_server_name(data, name))
            return false;
    }
    return true;
}

static bool read_body(Span body, Host *name)
{
    Span fixed, session, ciphers, compression, extensions;
    if (!take_bytes(&body, VERSION_AND_RANDOM_BYTES, &fixed) || fixed.data[0] != VERSION_MAJOR ||
        !take_vector(&body, 1, &session) || session.len > SESSION_ID_BYTES_MAX ||
        !take_vector(&body, 2, &ciphers) || ciphers.len == 0 || ciphers.len % 2 != 0 ||
        !take_vector(&body, 1, &compression) || compression.len == 0)
        return false;
    /* Before TLS 1.3, extensions may be left out altogether. */
    return body.len == 0 || (take_vector(&body, 2, &extensions) && body.len == 0 &&
                             read_extensions(extensions, name));
}

HelloResult client_hello_read(Span in, Host *name)
{
    char message[HELLO_BYTES_MAX];
    size_t len = 0;
    Host found = {""};
    *name = found;
    HelloResult result = gather(in, message, &len);
    if (result != HELLO_WHOLE)
        return result;
    if (!read_body(span_skip((Span){message, len}, MESSAGE_HEADER_BYTES), &found))
        return HELLO_INVALID;
    *name = found;
    return HELLO_WHOLE;
}
