#include "run/inside/java_keystore.h"

#include "base/span.h"

#include <stdint.h>

#define MAGIC 0xfeedfeed

enum {
    VERSION = 2,
    TRUSTED_CERTIFICATE = 2,
    SHA1_BYTES = 20,
};

static void put_number(GString *out, uint64_t value, unsigned width)
{
    while (width-- > 0)
        g_string_append_c(out, (char)(value >> 8 * width));
}

static void put_sized(GString *out, Span bytes, unsigned width)
{
    put_number(out, bytes.len, width);
    g_string_append_len(out, bytes.data, (gssize)bytes.len);
}

/* The format's checksum: of the password in UTF-16, a fixed phrase, and the content. */
static void put_digest(GString *out)
{
    static const char start[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sum, (const guchar *)start, sizeof start - 1);
    g_checksum_update(sum, (const guchar *)out->str, (gssize)out->len);
    guint8 digest[SHA1_BYTES];
    g_checksum_get_digest(sum, digest, &(gsize){sizeof digest});
    g_string_append_len(out, (const char *)digest, sizeof digest);
}

GBytes *java_keystore_make(const GPtrArray *certificates)
{
    GString *out = g_string_new(NULL);
    put_number(out, MAGIC, 4);
    put_number(out, VERSION, 4);
    put_number(out, certificates->len, 4);
    for (guint i = 0; i < certificates->len; i++) {
        GBytes *der = certificates->pdata[i];
        g_autofree char *alias = g_strdup_printf("postern-%u", i);
        put_number(out, TRUSTED_CERTIFICATE, 4);
        put_sized(out, span_of(alias), 2);
        put_number(out, 0, 8); /* when it was added */
        put_sized(out, span_of("X.509"), 2);
        put_sized(out, (Span){g_bytes_get_data(der, NULL), g_bytes_get_size(der)}, 4);
    }
    put_digest(out);
    return g_string_free_to_bytes(out);
}
