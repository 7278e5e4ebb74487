/* Most input is not encoded, so each decoder first samples it, a word at a time, and reads single
 * bytes only around a sample that looks encoded. */
#include "gate/secrets/decode.h"

#include "base/escape.h"

enum {
    NO_DIGIT = 0x80,
    ESCAPE_CONTEXT = 48, /* enough for the name that a value is assigned to */
};

#define HIGH_BITS G_GUINT64_CONSTANT(0x8080808080808080)

typedef guchar Block __attribute__((vector_size(16)));
typedef guint64 Halves __attribute__((vector_size(16)));

typedef struct {
    const guchar *in;
    size_t len;
    GString *view;
    GArray *origins;
} Decoder;

static guint64 word_at(const guchar *at)
{
    guint64 word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* The index of the first byte that is not zero; there is one. */
static size_t first_marked(Halves marks)
{
    return (marks[0] ? 0 : 8) + (size_t)__builtin_ctzll(GUINT64_FROM_LE(marks[0] ?: marks[1])) / 8;
}

static void add_origin(const Decoder *decoder, size_t origin)
{
    if (decoder->origins)
        g_array_append_vals(decoder->origins, &(guint32){(guint32)origin}, 1);
}

static void emit(const Decoder *decoder, guchar byte, size_t origin)
{
    g_string_append_c(decoder->view, (char)byte);
    add_origin(decoder, origin);
}

/* Base64 and hex. */

static const guchar base64_values[256] = {
#define VALUE(c)                                          \
    ((guchar)((c) >= 'A' && (c) <= 'Z'   ? (c) - 'A'      \
              : (c) >= 'a' && (c) <= 'z' ? (c) - 'a' + 26 \
              : (c) >= '0' && (c) <= '9' ? (c) - '0' + 52 \
              : (c) == '+' || (c) == '-' ? 62             \
              : (c) == '/' || (c) == '_' ? 63             \
                                         : NO_DIGIT))
#define VALUES_4(c) VALUE(c), VALUE((c) + 1), VALUE((c) + 2), VALUE((c) + 3)
#define VALUES_16(c) VALUES_4(c), VALUES_4((c) + 4), VALUES_4((c) + 8), VALUES_4((c) + 12)
#define VALUES_64(c) VALUES_16(c), VALUES_16((c) + 16), VALUES_16((c) + 32), VALUES_16((c) + 48)
    VALUES_64(0), VALUES_64(64), VALUES_64(128), VALUES_64(192)};

static bool is_digit(guchar c)
{
    return base64_values[c] != NO_DIGIT;
}

/* Of a digit whose value in base64 is `value`. */
static unsigned hex_value(guchar value)
{
    static const guchar plus_one[64] = {11, 12,       13, 14, 15, 16, [26] = 11, 12, 13, 14, 15,
                                        16, [52] = 1, 2,  3,  4,  5,  6,         7,  8,  9,  10};
    return (plus_one[value] - 1U) & 0xff;
}

/* The digits of one run, without its line breaks. */
typedef struct {
    guchar *values;
    guchar *decoded;
    guint32 *places; /* NULL unless origins are wanted */
    size_t count;
} Run;

/* Emits each stretch of ASCII among the `len` bytes that were decoded from digit `first` on. */
static void emit_text(const Decoder *decoder, const Run *run, size_t len, size_t first,
                      size_t digit_bits)
{
    const guchar *bytes = run->decoded;
    for (size_t at = 0; at + 8 <= len; at += 8) {
        guint64 word = word_at(bytes + at);
        if ((word & HIGH_BITS) || word == 0)
            continue;
        size_t start = at;
        while (start > 0 && bytes[start - 1] < 0x80)
            start--;
        while (at + 8 <= len && !(word_at(bytes + at) & HIGH_BITS))
            at += 8;
        while (at < len && bytes[at] < 0x80)
            at++;
        if (at - start < VIEW_TEXT_MIN) {
            at -= 7; /* the next sample starts just after the byte that ended this stretch */
            continue;
        }
        g_string_append_len(decoder->view, (const char *)bytes + start, (gssize)(at - start));
        for (size_t i = start; run->places && i < at; i++)
            add_origin(decoder, run->places[first + i * 8 / digit_bits]);
        emit(decoder, VIEW_GAP,
             run->places ? run->places[first + (at * 8 - 1) / digit_bits] + 1 : 0);
        at -= 7;
    }
}

/* Three bytes of ASCII have a clear bit in each of their first three digits. A stretch that is
 * long enough has four whole groups, so two of every three are sampled. */
static bool may_be_base64(const Run *run, size_t first)
{
    for (size_t i = first; i + 8 <= run->count; i += 12)
        if (!(word_at(run->values + i) & GUINT64_FROM_BE(0x2008020020080200)))
            return true;
    return false;
}

static bool may_be_hex(const Run *run)
{
    for (size_t i = 0; i + 8 <= run->count; i += 24) {
        unsigned all = 0;
        for (size_t k = 0; k < 8; k++)
            all |= hex_value(run->values[i + k]);
        if (all < 16)
            return true;
    }
    return false;
}

static void decode_run(const Decoder *decoder, Run *run, size_t start, size_t end)
{
    guchar *values = run->values;
    guchar *decoded = run->decoded;
    size_t count = 0;
    for (size_t i = start; i < end; i++) {
        guchar value = base64_values[decoder->in[i]];
        values[count] = value;
        if (run->places)
            run->places[count] = (guint32)i;
        count += value != NO_DIGIT;
    }
    run->count = count;
    memset(values + count, 0, 4);

    for (size_t first = 0; first < 4; first++) {
        if (!may_be_base64(run, first))
            continue;
        guchar *out = decoded;
        for (const guchar *at = values + first; at < values + count; at += 4) {
            guint32 group = GUINT32_TO_BE((guint32)at[0] << 26 | (guint32)at[1] << 20 |
                                          (guint32)at[2] << 14 | (guint32)at[3] << 8);
            memcpy(out, &group, sizeof group);
            out += 3;
        }
        emit_text(decoder, run, (count - first) * 6 / 8, first, 6);
    }
    for (size_t first = 0; first < 2 && count >= (size_t)VIEW_TEXT_MIN * 2 && may_be_hex(run);
         first++) {
        size_t len = 0;
        for (size_t i = first; i + 2 <= count; i += 2) {
            unsigned high = hex_value(values[i]);
            unsigned low = hex_value(values[i + 1]);
            decoded[len++] = (guchar)((high | low) < 16 ? high << 4 | low : 0x80);
        }
        emit_text(decoder, run, len, first, 4);
    }
}

static bool is_blank(guchar c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* Moves from the digit at `at` to the last one in the direction of `step`, across single line
 * breaks with their indentation. An index before the start wraps around to past the end. */
static size_t follow_lines(const Decoder *decoder, size_t at, size_t step)
{
    for (;;) {
        size_t next = at + step;
        size_t breaks = 0;
        for (; next < decoder->len && is_blank(decoder->in[next]) && breaks < 2; next += step)
            breaks += decoder->in[next] == '\n';
        if (breaks != 1 || next >= decoder->len || !is_digit(decoder->in[next]))
            return at;
        for (at = next; at + step < decoder->len && is_digit(decoder->in[at + step]);)
            at += step;
    }
}

/* For each half of the 16 bytes at `at`, zero if it is all digits. */
static Halves other_than_digits(const guchar *at)
{
    Block c;
    memcpy(&c, at, sizeof c);
    return (Halves) ~(((Block)((c | 0x20) - 'a') < 26) | ((Block)(c - '/') < 11) | (c == '+') |
                      (c == '-') | (c == '_'));
}

static size_t end_of_digits(const Decoder *decoder, size_t at)
{
    for (; at + 16 <= decoder->len; at += 16) {
        Halves other = other_than_digits(decoder->in + at);
        if (other[0] | other[1])
            return at + first_marked(other);
    }
    while (at < decoder->len && is_digit(decoder->in[at]))
        at++;
    return at;
}

static void decode_digits(const Decoder *decoder)
{
    const guchar *in = decoder->in;
    g_autofree guchar *values = g_malloc(decoder->len + 8);
    g_autofree guchar *decoded = g_malloc(decoder->len + 8);
    g_autofree guint32 *places = decoder->origins ? g_new(guint32, decoder->len + 1) : NULL;
    Run run = {values, decoded, places};
    size_t joined_end = 0;
    guint64 before = 1;
    for (size_t at = 0; at + 16 <= decoder->len;) {
        /* Any 23 digits in a row fill two halves in a row. */
        Halves other = other_than_digits(in + at);
        bool is_seed = (other[0] == 0) & ((before == 0) | (other[1] == 0));
        before = other[1];
        if (!is_seed) {
            at += 16;
            continue;
        }
        size_t start = at;
        while (start > 0 && is_digit(in[start - 1]))
            start--;
        at = end_of_digits(decoder, at + 8);
        before = 1;
        if (at - start < 23)
            continue;
        /* Whether the next line goes on with it cannot be told, so it is read both ways. */
        if (at > joined_end) {
            size_t joined_start = follow_lines(decoder, start, G_MAXSIZE);
            joined_end = follow_lines(decoder, at - 1, 1) + 1;
            if (joined_start < start || joined_end > at)
                decode_run(decoder, &run, joined_start, joined_end);
        }
        decode_run(decoder, &run, start, at);
    }
}

/* Escapes. */

/* Where the next escape starts, or the length. */
static size_t next_escape(const Decoder *decoder, size_t at, Escape *escape)
{
    while (at < decoder->len) {
        if (at + sizeof(Block) <= decoder->len) {
            Block c;
            memcpy(&c, decoder->in + at, sizeof c);
            Halves marks = (Halves)((c == '%') | (c == '\\'));
            if (!(marks[0] | marks[1])) {
                at += sizeof c;
                continue;
            }
            at += first_marked(marks);
        }
        Span rest = {(const char *)decoder->in + at, decoder->len - at};
        if (escape_may_start(rest.data[0]) && (*escape = escape_read(rest)).taken)
            break;
        at++;
    }
    return at;
}

static void emit_plain(const Decoder *decoder, size_t start, size_t end)
{
    g_string_append_len(decoder->view, (const char *)decoder->in + start, (gssize)(end - start));
    for (size_t i = start; decoder->origins && i < end; i++)
        add_origin(decoder, i);
}

static bool is_in_token(guchar c)
{
    return is_digit(c) || c == '.' || c == ':' || c == '=' || c == '@';
}

/* The end of what could belong with an escape that ends at `at`. */
static size_t context_after(const Decoder *decoder, size_t at, size_t limit)
{
    for (at = MIN(at + ESCAPE_CONTEXT, limit); at < limit && is_in_token(decoder->in[at]);)
        at++;
    return at;
}

static size_t context_before(const Decoder *decoder, size_t at, size_t limit)
{
    for (at -= MIN(at - limit, ESCAPE_CONTEXT); at > limit && is_in_token(decoder->in[at - 1]);)
        at--;
    return at;
}

static void decode_escapes(const Decoder *decoder)
{
    Escape escape = {0};
    size_t at = next_escape(decoder, 0, &escape);
    size_t done = at < decoder->len ? context_before(decoder, at, 0) : at;
    while (at < decoder->len) {
        emit_plain(decoder, done, at);
        for (size_t i = 0; i < escape.len; i++)
            emit(decoder, (guchar)escape.bytes[i], at);
        done = at + escape.taken;
        at = next_escape(decoder, done, &escape);
        /* A short way to the next escape is quicker to copy than to trim. */
        if (at < decoder->len && at - done <= (size_t)ESCAPE_CONTEXT * 4)
            continue;
        size_t tail = context_after(decoder, done, at);
        size_t head = at < decoder->len ? context_before(decoder, at, tail) : at;
        if (tail < head || at == decoder->len) {
            emit_plain(decoder, done, tail);
            emit(decoder, VIEW_GAP, tail);
            done = head;
        }
    }
}

/* UTF-16 and UTF-32. */

/* Whether there is ASCII at `at` and `width` bytes later, and only NULs between. */
static bool is_wide_pair(const Decoder *decoder, size_t at, size_t width)
{
    const guchar *in = decoder->in + at;
    return at + width < decoder->len && (guchar)(in[0] - '\t') < 0x80 - '\t' &&
           (guchar)(in[width] - '\t') < 0x80 - '\t' && !(in[1] | in[width / 2] | in[width - 1]);
}

static void decode_wide(const Decoder *decoder)
{
    const guint64 odd = G_GUINT64_CONSTANT(0xff80ff80ff80ff80);
    const guint64 even = G_GUINT64_CONSTANT(0x80ff80ff80ff80ff);
    for (size_t sample = 0; sample + 8 <= decoder->len; sample += 16) {
        guint64 word = word_at(decoder->in + sample);
        if (((word & odd) && (word & even)) || word == 0)
            continue;
        size_t first = sample + (size_t)__builtin_ctzll(GUINT64_FROM_LE(word)) / 8;
        size_t width = is_wide_pair(decoder, first, 2) ? 2 : 4;
        size_t last = first;
        while (is_wide_pair(decoder, last, width))
            last += width;
        while (last > first && first >= width && is_wide_pair(decoder, first - width, width))
            first -= width;
        if ((last - first) / width + 1 < VIEW_TEXT_MIN)
            continue;
        for (size_t at = first; at <= last; at += width)
            emit(decoder, decoder->in[at], at);
        emit(decoder, VIEW_GAP, last + 1);
        sample = last - 15;
    }
}

void decode_view(ViewKind kind, Span in, GString *view, GArray *origins)
{
    Decoder decoder = {(const guchar *)in.data, in.len, g_string_truncate(view, 0), origins};
    if (kind == VIEW_DIGITS)
        decode_digits(&decoder);
    else if (kind == VIEW_ESCAPES)
        decode_escapes(&decoder);
    else if (in.len > 0 && memchr(in.data, '\0', in.len))
        decode_wide(&decoder);
}
