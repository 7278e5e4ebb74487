/* The parsing half of h1.h. A head is copied into the HttpHead's storage once its empty line has
 * come, and is only then checked. Fields that concern framing or one connection are read into the
 * parser's state, and left out of the head. */
#include "http/h1.h"

/* Keeps every length far from overflow. */
enum {
    DECIMAL_DIGITS_MAX = 18,
    HEX_DIGITS_MAX = 15,
    CONNECTION_OPTIONS_MAX = 16,
};

/* What the fields of a head said about framing and about the connection. */
typedef struct {
    unsigned hosts;
    bool chunked;
    bool close;
    bool keep_alive;
    Span options[CONNECTION_OPTIONS_MAX];
    size_t option_count;
} Hop;

static bool reject(H1Parser *parser, const char *problem)
{
    parser->problem = problem;
    return false;
}

static H1Event invalid(H1Parser *parser, const char *problem)
{
    parser->problem = problem;
    return H1_INVALID;
}

/* Moves the lines up to the first empty one into the head's storage. H1_HEAD if they are there. */
static H1Event take_block(H1Parser *parser, Span *in, HttpHead *head)
{
    size_t len = MIN(in->len, HTTP_HEAD_BYTES_MAX);
    while (parser->scanned < len) {
        const char *lf = memchr(in->data + parser->scanned, '\n', len - parser->scanned);
        if (!lf)
            break;
        size_t end = (size_t)(lf - in->data) + 1;
        if (end < 2 || lf[-1] != '\r')
            return invalid(parser, "a line ends in LF without CR");
        parser->scanned = end;
        if (end == 2 || lf[-2] == '\n') {
            http_head_reset(head);
            g_string_append_len(head->storage, in->data, (gssize)end - 2);
            *in = span_skip(*in, end);
            parser->scanned = 0;
            return H1_HEAD;
        }
    }
    parser->scanned = len;
    parser->too_large = len == HTTP_HEAD_BYTES_MAX;
    return parser->too_large ? invalid(parser, "the head is over 64 KiB") : H1_NEED_MORE;
}

/* For a block from take_block(), where every line ends in CRLF. */
static bool take_line(Span *block, Span *line)
{
    if (!span_take(block, '\n', line))
        return false;
    line->len--;
    return true;
}

static bool read_length(H1Parser *parser, Span value, HttpHead *head)
{
    if (head->length != HTTP_LENGTH_UNKNOWN)
        return reject(parser, "Content-Length is given twice");
    if (value.len == 0 || value.len > DECIMAL_DIGITS_MAX)
        return reject(parser, "Content-Length is not a number");
    head->length = 0;
    for (size_t i = 0; i < value.len; i++) {
        if (!g_ascii_isdigit(value.data[i]))
            return reject(parser, "Content-Length is not a number");
        head->length = head->length * 10 + (value.data[i] - '0');
    }
    return true;
}

static bool read_connection(H1Parser *parser, Span value, Hop *hop)
{
    for (Span option; http_list_take(&value, &option);) {
        if (span_is_caseless(option, "close"))
            hop->close = true;
        else if (span_is_caseless(option, "keep-alive"))
            hop->keep_alive = true;
        else if (hop->option_count < CONNECTION_OPTIONS_MAX)
            hop->options[hop->option_count++] = option;
        else
            return reject(parser, "Connection has over 16 options");
    }
    return true;
}

static bool read_field(H1Parser *parser, Span line, HttpHead *head, Hop *hop)
{
    static const char *const one_hop[] = {"keep-alive", "proxy-connection", "proxy-authorization",
                                          "proxy-authenticate", NULL};
    Span name = {0};
    Span value = line;
    if (!span_take(&value, ':', &name) || name.len == line.len || !http_is_token(name))
        return reject(parser, "a field's name is malformed");
    if (!http_is_text(value))
        return reject(parser, "a field's value has a control character");
    value = http_trim(value);

    if (span_is_caseless(name, "content-length"))
        return read_length(parser, value, head);
    if (span_is_caseless(name, "connection"))
        return read_connection(parser, value, hop);
    if (span_is_caseless(name, "transfer-encoding")) {
        if (hop->chunked || !span_is_caseless(value, "chunked"))
            return reject(parser, "Transfer-Encoding is not just \"chunked\"");
        hop->chunked = true;
    } else if (span_is_caseless(name, "host")) {
        hop->hosts++;
        head->authority = value;
    } else if (span_is_caseless(name, "upgrade")) {
        head->upgrade = value;
    } else if (span_is_caseless(name, "te")) {
        for (Span coding; http_list_take(&value, &coding);)
            head->takes_trailers |= span_is_caseless(coding, "trailers");
    } else if (!http_name_in(name, one_hop)) {
        http_head_add(head, name, value);
    }
    return true;
}

/* RFC 9110 section 7.6.1 */
static void remove_named_options(HttpHead *head, const Hop *hop)
{
    for (size_t i = 0; i < hop->option_count; i++) {
        Span option = hop->options[i];
        for (guint at = head->fields->len; at-- > 0;) {
            Span name = http_field(head, at)->name;
            if (name.len == option.len && !g_ascii_strncasecmp(name.data, option.data, name.len))
                g_array_remove_index(head->fields, at);
        }
    }
}

static bool read_fields(H1Parser *parser, Span block, HttpHead *head, Hop *hop)
{
    unsigned count = 0;
    for (Span line; take_line(&block, &line);) {
        parser->too_large = ++count > HTTP_FIELDS_MAX;
        if (parser->too_large)
            return reject(parser, "there are over 200 fields");
        if (!read_field(parser, line, head, hop))
            return false;
    }
    if (hop->chunked && head->length != HTTP_LENGTH_UNKNOWN)
        return reject(parser, "both Content-Length and Transfer-Encoding are given");
    if (hop->chunked && parser->is_old)
        return reject(parser, "HTTP/1.0 has no Transfer-Encoding");
    remove_named_options(head, hop);
    return true;
}

bool h1_read_fields(H1Parser *parser, Span lines, HttpHead *head)
{
    Hop hop = {0};
    return read_fields(parser, lines, head, &hop) &&
           (hop.hosts <= 1 || reject(parser, "Host is given twice"));
}

static bool read_version(H1Parser *parser, Span version)
{
    parser->is_old = span_is(version, "HTTP/1.0");
    return parser->is_old || span_is(version, "HTTP/1.1") ||
           reject(parser, "the first line is not that of HTTP/1.1 or HTTP/1.0");
}

static H1Event begin_body(H1Parser *parser, const HttpHead *head, const Hop *hop)
{
    parser->keep_alive = !hop->close && (!parser->is_old || hop->keep_alive);
    if (!head->has_body) {
        parser->place = H1_AT_HEAD;
    } else if (hop->chunked) {
        parser->place = H1_AT_CHUNK_SIZE;
    } else if (head->length > 0) {
        parser->place = H1_AT_SIZED_BODY;
        parser->remaining = (uint64_t)head->length;
    } else {
        parser->place = H1_AT_OPEN_BODY;
        parser->keep_alive = false;
    }
    return H1_HEAD;
}

H1Event h1_take_request(H1Parser *parser, Span *in, HttpHead *head)
{
    /* RFC 9112 section 2.2 */
    for (; span_starts_with(*in, "\r\n"); parser->scanned = 0)
        *in = span_skip(*in, 2);
    H1Event event = take_block(parser, in, head);
    if (event != H1_HEAD)
        return event;

    Span block = span_of_string(head->storage);
    Span line;
    if (!take_line(&block, &line) || !http_is_text(line) || !span_take(&line, ' ', &head->method) ||
        !span_take(&line, ' ', &head->target) || !http_is_token(head->method) ||
        head->target.len == 0 || memchr(head->target.data, '\t', head->target.len))
        return invalid(parser, "the request line is malformed");
    Hop hop = {0};
    if (!read_version(parser, line) || !read_fields(parser, block, head, &hop))
        return H1_INVALID;
    if (hop.hosts != 1)
        return invalid(parser, "there must be exactly one Host field");
    if (parser->is_old)
        head->upgrade = (Span){0}; /* RFC 9110 section 7.8 */
    head->has_body = hop.chunked || head->length > 0;
    return begin_body(parser, head, &hop);
}

H1Event h1_take_response(H1Parser *parser, Span *in, bool answers_head, HttpHead *head)
{
    H1Event event = take_block(parser, in, head);
    if (event != H1_HEAD)
        return event;

    Span block = span_of_string(head->storage);
    Span line, version, code;
    if (!take_line(&block, &line) || !http_is_text(line) || !span_take(&line, ' ', &version) ||
        !span_take(&line, ' ', &code) || !http_read_status(code, &head->status))
        return invalid(parser, "the status line is malformed");
    head->reason = line;
    Hop hop = {0};
    if (!read_version(parser, version) || !read_fields(parser, block, head, &hop))
        return H1_INVALID;

    /* RFC 9112 section 6.3 */
    bool never_has_length = head->status < 200 || head->status == 204;
    if (never_has_length) {
        /* The sender may go on to send the body that it has no right to. */
        hop.close |= head->length > 0 || hop.chunked;
        head->length = HTTP_LENGTH_UNKNOWN;
    }
    head->has_body = !never_has_length && !answers_head && head->status != 304 && head->length != 0;
    return begin_body(parser, head, &hop);
}

void h1_switch_protocols(H1Parser *parser)
{
    parser->place = H1_AT_OPEN_BODY;
    parser->keep_alive = false;
}

/* H1_DATA once the line is taken. Chunk extensions are checked and dropped. */
static H1Event take_chunk_size(H1Parser *parser, Span *in)
{
    const char *lf = in->len ? memchr(in->data, '\n', MIN(in->len, H1_CHUNK_LINE_MAX)) : NULL;
    if (!lf)
        return in->len < H1_CHUNK_LINE_MAX ? H1_NEED_MORE
                                           : invalid(parser, "a chunk's size line is over 1 KiB");
    if (lf == in->data || lf[-1] != '\r')
        return invalid(parser, "a line ends in LF without CR");
    Span line = {in->data, (size_t)(lf - in->data) - 1};
    *in = span_skip(*in, line.len + 2);

    size_t digits = 0;
    parser->remaining = 0;
    for (; digits < MIN(line.len, HEX_DIGITS_MAX) && g_ascii_isxdigit(line.data[digits]); digits++)
        parser->remaining =
            parser->remaining * 16 + (uint64_t)g_ascii_xdigit_value(line.data[digits]);
    Span extension = http_trim(span_skip(line, digits));
    if (digits == 0 || (extension.len > 0 && extension.data[0] != ';') || !http_is_text(extension))
        return invalid(parser, "a chunk's size is malformed");
    parser->place = parser->remaining > 0 ? H1_AT_CHUNK : H1_AT_TRAILERS;
    return H1_DATA;
}

static H1Event take_trailers(H1Parser *parser, Span *in, HttpHead *trailers)
{
    H1Event event = take_block(parser, in, trailers);
    if (event != H1_HEAD)
        return event;
    if (!h1_read_fields(parser, span_of_string(trailers->storage), trailers))
        return H1_INVALID;
    parser->place = H1_AT_HEAD;
    return H1_END;
}

static H1Event take_data(H1Parser *parser, Span *in, Span *data)
{
    bool open = parser->place == H1_AT_OPEN_BODY;
    *data = (Span){in->data, open ? in->len : (size_t)MIN(in->len, parser->remaining)};
    if (data->len == 0)
        return H1_NEED_MORE;
    *in = span_skip(*in, data->len);
    parser->remaining -= open ? 0 : data->len;
    if (parser->place == H1_AT_CHUNK && parser->remaining == 0)
        parser->place = H1_AT_CHUNK_END;
    return H1_DATA;
}

H1Event h1_take_body(H1Parser *parser, Span *in, Span *data, HttpHead *trailers)
{
    if (parser->place == H1_AT_SIZED_BODY && parser->remaining == 0) {
        parser->place = H1_AT_HEAD;
        http_head_reset(trailers);
        return H1_END;
    }
    if (parser->place == H1_AT_CHUNK_END) {
        if (in->len < 2)
            return H1_NEED_MORE;
        if (!span_starts_with(*in, "\r\n"))
            return invalid(parser, "a chunk is longer than its size");
        *in = span_skip(*in, 2);
        parser->place = H1_AT_CHUNK_SIZE;
    }
    if (parser->place == H1_AT_CHUNK_SIZE) {
        H1Event event = take_chunk_size(parser, in);
        if (event != H1_DATA)
            return event;
    }
    return parser->place == H1_AT_TRAILERS ? take_trailers(parser, in, trailers)
                                           : take_data(parser, in, data);
}
