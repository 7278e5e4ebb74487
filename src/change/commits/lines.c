#include "change/commits/lines.h"

/* How often each piece of text occurs. The keys point into the texts that were counted. */
typedef GHashTable Counts;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counts, g_hash_table_unref)

typedef struct {
    Span text;
    gssize count;
} Counted;

static guint hash_text(const void *key)
{
    const Span *text = key;
    guint hash = 5381;
    for (size_t i = 0; i < text->len; i++)
        hash = hash * 33 + (guchar)text->data[i];
    return hash;
}

static gboolean equal_text(const void *a, const void *b)
{
    return span_same(*(const Span *)a, *(const Span *)b);
}

static Counts *counts_new(void)
{
    return g_hash_table_new_full(hash_text, equal_text, g_free, NULL);
}

static gssize count_of(Counts *counts, Span text)
{
    const Counted *counted = g_hash_table_lookup(counts, &text);
    return counted ? counted->count : 0;
}

static void add(Counts *counts, Span text, gssize count)
{
    Counted *counted = g_hash_table_lookup(counts, &text);
    if (counted)
        counted->count += count;
    else
        g_hash_table_add(counts, g_memdup2(&(Counted){text, count}, sizeof(Counted)));
}

/* A line's count is positive if `after` has it more often than `before`. */
static Counts *count_new_lines(Span before, Span after)
{
    Counts *counts = counts_new();
    for (Span line; span_take(&after, '\n', &line);)
        add(counts, line, 1);
    for (Span line; span_take(&before, '\n', &line);)
        add(counts, line, -1);
    return counts;
}

#define COUNTS_FOREACH(each, counts)           \
    GHashTableIter iterator;                   \
    g_hash_table_iter_init(&iterator, counts); \
    for (Counted * (each); g_hash_table_iter_next(&iterator, (void **)&(each), NULL);)

size_t lines_distance(Span a, Span b)
{
    g_autoptr(Counts) counts = count_new_lines(a, b);
    size_t distance = 0;
    COUNTS_FOREACH (line, counts)
        distance += (size_t)ABS(line->count);
    return distance;
}

static bool is_letter(char c)
{
    return g_ascii_isalnum(c) || (guchar)c >= 0x80;
}

/* Takes a word, or a single sign, off the front of *rest. */
static bool take_word(Span *rest, Span *word)
{
    while (rest->len > 0 && g_ascii_isspace(rest->data[0]))
        *rest = span_skip(*rest, 1);
    *word = (Span){rest->data, MIN(rest->len, 1)};
    while (word->len < rest->len && is_letter(word->data[0]) && is_letter(word->data[word->len]))
        word->len++;
    *rest = span_skip(*rest, word->len);
    return word->len > 0;
}

static Counts *count_words(Counts *lines)
{
    Counts *words = counts_new();
    COUNTS_FOREACH (line, lines)
        for (Span rest = line->text, word; line->count > 0 && take_word(&rest, &word);)
            add(words, word, line->count);
    return words;
}

static bool share_a_line(Counts *added, Counts *later)
{
    COUNTS_FOREACH (line, added)
        if (line->count > 0 && count_of(later, line->text) > 0)
            for (size_t i = 0; i < line->text.len; i++)
                if (is_letter(line->text.data[i]))
                    return true;
    return false;
}

Remains lines_remaining(Span original, Span edited, Span later)
{
    g_autoptr(Counts) added_lines = count_new_lines(original, edited);
    g_autoptr(Counts) later_lines = count_new_lines(original, later);
    g_autoptr(Counts) added_words = count_words(added_lines);
    g_autoptr(Counts) later_words = count_words(later_lines);
    Remains remains = {.has_line = share_a_line(added_lines, later_lines)};
    COUNTS_FOREACH (word, added_words) {
        remains.added_bytes += word->text.len * (size_t)word->count;
        remains.found_bytes +=
            word->text.len * (size_t)MIN(word->count, count_of(later_words, word->text));
    }
    return remains;
}
