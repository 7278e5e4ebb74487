#include "gate/secrets/checks.h"

#include <math.h>
#include <zlib.h>

enum {
    TYPED_RUN_MIN = 6,     /* characters that are the same, or in order */
    SECRET_BYTES_MIN = 20, /* an AWS key id, the shortest format */
};

double check_entropy(Span secret)
{
    unsigned counts[256] = {0};
    for (size_t i = 0; i < secret.len; i++)
        counts[(guchar)secret.data[i]]++;
    double bits = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i])
            bits += counts[i] * log2((double)secret.len / counts[i]);
    return secret.len ? bits / (double)secret.len : 0;
}

static size_t run_length(Span text, int step)
{
    size_t len = 1;
    while (len < text.len &&
           g_ascii_tolower(text.data[len]) == g_ascii_tolower(text.data[len - 1]) + step)
        len++;
    return len;
}

/* The length of the word or the run that `text` starts with, or 0. */
static size_t typed_length(Span text)
{
    static const char *const words[] = {"example",  "sample", "dummy", "placeholder",
                                        "redacted", "secret", "token", "fake",
                                        "test",     "your",   "here"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_tolower(text.data[0]) == words[i][0] && strlen(words[i]) <= text.len &&
            g_ascii_strncasecmp(text.data, words[i], strlen(words[i])) == 0)
            return strlen(words[i]);
    size_t same = run_length(text, 0);
    size_t len = same > 1 ? same : run_length(text, 1);
    return len >= TYPED_RUN_MIN ? len : 0;
}

bool check_stand_in(Span secret)
{
    bool typed = false;
    for (size_t untyped = 0; secret.len > 0;) {
        size_t len = typed_length(secret);
        typed |= len > 0;
        untyped = len > 0 ? 0 : untyped + 1;
        if (untyped == SECRET_BYTES_MIN)
            return false;
        secret = span_skip(secret, MAX(len, 1));
    }
    return typed;
}

static bool ends_in_crc32(Span text, size_t digits, const char *alphabet)
{
    if (text.len <= digits)
        return false;
    size_t base = strlen(alphabet);
    uLong sum = crc32_z(0, (const Bytef *)text.data, text.len - digits);
    for (size_t i = 1; i <= digits; i++, sum /= base)
        if (text.data[text.len - i] != alphabet[sum % base])
            return false;
    return true;
}

bool check_crc32_base62(Span secret)
{
    Span prefix;
    return span_take(&secret, '_', &prefix) &&
           ends_in_crc32(secret, 6, G_CSET_DIGITS G_CSET_A_2_Z G_CSET_a_2_z);
}

bool check_crc32_hex(Span secret)
{
    return ends_in_crc32(secret, 8, G_CSET_DIGITS "abcdef");
}

static guint32 bech32_step(guint32 sum, unsigned value)
{
    static const guint32 generator[] = {0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3};
    guint32 next = (sum & 0x1ffffff) << 5 ^ value;
    for (size_t i = 0; i < G_N_ELEMENTS(generator); i++)
        if (sum >> (25 + i) & 1)
            next ^= generator[i];
    return next;
}

bool check_bech32(Span secret)
{
    static const char alphabet[] = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
    const char *separator = secret.len ? memrchr(secret.data, '1', secret.len) : NULL;
    if (!separator)
        return false;
    guint32 sum = 1;
    for (const char *at = secret.data; at < separator; at++)
        sum = bech32_step(sum, (guchar)g_ascii_tolower(*at) >> 5);
    sum = bech32_step(sum, 0);
    for (const char *at = secret.data; at < separator; at++)
        sum = bech32_step(sum, (guchar)g_ascii_tolower(*at) & 31);
    for (const char *at = separator + 1; at < secret.data + secret.len; at++) {
        const char *digit = memchr(alphabet, g_ascii_tolower(*at), sizeof alphabet - 1);
        if (!digit)
            return false;
        sum = bech32_step(sum, (unsigned)(digit - alphabet));
    }
    return sum == 1;
}

bool check_mixed(Span secret)
{
    bool small = false;
    bool capital = false;
    for (size_t i = secret.len - MIN(secret.len, MAX(secret.len / 2, 20)); i < secret.len; i++) {
        small |= g_ascii_islower(secret.data[i]);
        capital |= g_ascii_isupper(secret.data[i]);
    }
    size_t in_order = 0;
    for (size_t i = 1; i < secret.len; i++)
        in_order += secret.data[i] == secret.data[i - 1] + 1;
    return small && capital && in_order * 2 < secret.len;
}

static bool looks_random(Span secret)
{
    static const char *const stand_ins[] = {"example", "sample", "passw", "secret",
                                            "token",   "change", "dummy", "1234567",
                                            "abcdefg", "xxxxx",  "a1b2c3"};
    g_autofree char *small = g_ascii_strdown(secret.len ? secret.data : "", (gssize)secret.len);
    for (size_t i = 0; i < G_N_ELEMENTS(stand_ins); i++)
        if (strstr(small, stand_ins[i]))
            return false;

    /* In words, few letters stand beside a digit, and capitals come singly unless all are. */
    size_t turns = 0;
    size_t pairs = 0;
    bool has_small = false;
    for (size_t i = 1; i < secret.len; i++) {
        char before = secret.data[i - 1];
        char c = secret.data[i];
        turns += (g_ascii_isdigit(before) && g_ascii_isalpha(c)) ||
                 (g_ascii_isalpha(before) && g_ascii_isdigit(c));
        pairs += g_ascii_isupper(before) && g_ascii_isupper(c);
        has_small |= g_ascii_islower(c);
    }
    return turns >= 2 && (turns + (has_small ? pairs : 0)) * 5 >= secret.len;
}

bool check_random(Span secret)
{
    if (secret.len == 0 || !looks_random(secret))
        return false;
    /* Words look random in base64, which is how Kubernetes wants even a stand-in. */
    g_autofree char *digits = g_strndup(secret.data, secret.len);
    size_t len = 0;
    g_autofree char *decoded = (char *)g_base64_decode(digits, &len);
    for (size_t i = 0; i < len; i++)
        if (!g_ascii_isprint(decoded[i]) && decoded[i] != '\n')
            return true;
    return len == 0 || looks_random((Span){decoded, len});
}
