#include "policy/packages/locked.h"

#include "policy/packages/lockfile/cut.h"

#include <stdint.h>

#define PRIME ((UINT64_C(1) << 61) - 1)

typedef struct {
    guint hash;
    Span text;
} Key;

struct Locked {
    uint64_t seed;
    GHashTable *packages; /* of Key: each line, and each without its version */
    GString *lines;
    char *redirects[LOCKED_REDIRECTS_MAX]; /* a ring */
    unsigned next_redirect;
};

/* Hashes the text as a polynomial evaluated at a random point, so that a hostile lockfile cannot
 * choose names that collide. */
static Key key_of(const Locked *locked, Span text)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned __int128 product = (unsigned __int128)(hash + (guchar)text.data[i]) * locked->seed;
        hash = ((uint64_t)product & PRIME) + (uint64_t)(product >> 61);
        hash = (hash & PRIME) + (hash >> 61);
    }
    return (Key){(guint)hash, text};
}

static guint key_hash(const void *key)
{
    return ((const Key *)key)->hash;
}

static gboolean key_equal(const void *a, const void *b)
{
    return span_same(((const Key *)a)->text, ((const Key *)b)->text);
}

Locked *locked_new(void)
{
    Locked *locked = g_new0(Locked, 1);
    locked->packages = g_hash_table_new_full(key_hash, key_equal, g_free, NULL);
    locked->lines = g_string_new(NULL);
    return locked;
}

void locked_free(Locked *locked)
{
    g_hash_table_unref(locked->packages);
    g_string_free(locked->lines, TRUE);
    for (size_t i = 0; i < LOCKED_REDIRECTS_MAX; i++)
        g_free(locked->redirects[i]);
    g_free(locked);
}

void locked_print(GString *lines, const Package *package)
{
    g_string_append_c(g_string_append(lines, ecosystem_name(package->ecosystem)), ' ');
    g_string_append_c(g_string_append(lines, package->name), ' ');
    g_string_append_c(g_string_append(lines, package->version), '\n');
}

/* Returns false if the set had the key already. */
static bool add_key(Locked *locked, Span text)
{
    Key *key = g_malloc(sizeof(Key) + text.len);
    *key = key_of(locked, (Span){memcpy(key + 1, text.data, text.len), text.len});
    return g_hash_table_add(locked->packages, key);
}

static bool add_line(Locked *locked, Span line, GError **error)
{
    Span rest = line;
    Span word, name;
    Ecosystem ecosystem = 0;
    if (!span_take(&rest, ' ', &word) || !span_take(&rest, ' ', &name) || rest.len == 0)
        return fail_internal(error, "a locked package needs an ecosystem, a name and a version");
    while (!span_is(word, ecosystem_name(ecosystem)))
        if (++ecosystem == ECOSYSTEM_COUNT)
            return fail_internal(error, "a locked package is of no known ecosystem");
    if (!add_key(locked, line))
        return true;
    add_key(locked, (Span){line.data, line.len - rest.len});
    g_string_append_c(g_string_append_len(locked->lines, line.data, (gssize)line.len), '\n');
    return locked->lines->len <= LOCKED_BYTES_MAX ||
           fail(error, "the locked packages' names are over the limit of %d MiB",
                LOCKED_BYTES_MAX >> 20);
}

bool locked_add_lines(Locked *locked, Span lines, GError **error)
{
    /* The seed is chosen only now, since most runs lock nothing. */
    while (locked->seed == 0)
        locked->seed = ((uint64_t)g_random_int() << 32 | g_random_int()) & PRIME;
    for (Span line; span_take(&lines, '\n', &line);)
        if (!add_line(locked, line, error))
            return false;
    return true;
}

bool locked_has(const Locked *locked, const Package *package)
{
    g_autoptr(GString) line = g_string_new(NULL);
    locked_print(line, package);
    Key key = key_of(locked, (Span){line->str, line->len - 1});
    return g_hash_table_contains(locked->packages, &key);
}

const char *locked_lines(const Locked *locked)
{
    return locked->lines->str;
}

void locked_add_redirect(Locked *locked, const char *url)
{
    char **slot = &locked->redirects[locked->next_redirect++ % LOCKED_REDIRECTS_MAX];
    g_free(*slot);
    *slot = g_strdup(url);
}

bool locked_has_redirect(const Locked *locked, const char *url)
{
    for (size_t i = 0; i < LOCKED_REDIRECTS_MAX && locked->redirects[i]; i++)
        if (g_str_equal(locked->redirects[i], url))
            return true;
    return false;
}
