#include "workspace/git/index_file.h"
#include "workspace/git/work_tree.h"

static const char *const paths[] = {"a", "a-b/c", "a.b", "a0", "b/c/d", "b/e", "seven77", "y"};

static Entries *sample(bool sha256)
{
    g_autofree char *id =
        g_compute_checksum_for_string(sha256 ? G_CHECKSUM_SHA256 : G_CHECKSUM_SHA1, "sample", -1);
    Entry entry = entry_parse("100755", id);
    Entries *entries = entries_new();
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        entries_set(entries, paths[i], &entry);
    entries_set(entries, "deleted", &(Entry){0});
    return entries;
}

static IndexFile *parse(const char *data, size_t len, bool sha256, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, len);
    return index_file_parse(bytes, sha256, error);
}

static void test_round_trip(void)
{
    for (int sha256 = 0; sha256 < 2; sha256++) {
        g_autoptr(Entries) entries = sample(sha256);
        g_autoptr(GString) text = index_file_format(entries, sha256);
        g_autoptr(IndexFile) index = parse(text->str, text->len, sha256, NULL);
        g_assert_cmpuint(index->count, ==, G_N_ELEMENTS(paths));
        for (size_t i = 0; i < index->count; i++) {
            Entry entry = index_file_entry(index, index_file_find(index, paths[i]));
            g_assert_true(entry_equal(&entry, entries_get(entries, paths[i])));
        }
    }
}

static void test_ranges(void)
{
    static const struct {
        const char *path;
        size_t count;
        const char *first;
    } rows[] = {
        {"a", 1, "a"}, {"a-b", 1, "a-b/c"}, {"b", 2, "b/c/d"}, {"b/c", 1, "b/c/d"},
        {"a-", 0},     {"b/c/d/e", 0},      {"z", 0},          {"", 0},
    };
    g_autoptr(Entries) entries = sample(false);
    g_autoptr(GString) text = index_file_format(entries, false);
    g_autoptr(IndexFile) index = parse(text->str, text->len, false, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_test_message("%s", rows[i].path);
        IndexRange range = index_file_within(index, rows[i].path);
        g_assert_cmpuint(range.end - range.first, ==, rows[i].count);
        if (rows[i].first)
            g_assert_cmpstr(index->items[range.first].path, ==, rows[i].first);
    }
    g_assert_cmpstr(entries_find_above(entries, "a/x/y"), ==, "a");
    g_assert_null(entries_find_above(entries, "a-b/x"));
    g_assert_cmpstr(g_tree_node_key(entries_find_below(entries, "b")), ==, "b/c/d");
    g_assert_null(entries_find_below(entries, "a"));
}

static void test_refusals(void)
{
    static const struct {
        size_t offset;
        char byte;
        const char *reason;
    } rows[] = {
        {0, 'X', "not a git index"}, {7, 4, "version 4"},  {7, 3, NULL},
        {8, 0x7f, "cut short"},      {11, 9, "cut short"}, {74, 'z', "out of order"},
    };
    g_autoptr(Entries) entries = sample(false);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) text = index_file_format(entries, false);
        text->str[rows[i].offset] = rows[i].byte;
        g_autoptr(GError) error = NULL;
        g_autoptr(IndexFile) index = parse(text->str, text->len, false, &error);
        g_assert_true((index == NULL) == (rows[i].reason != NULL));
        if (rows[i].reason)
            g_assert_nonnull(strstr(error->message, rows[i].reason));
    }
}

/* Capture parses the index that a run left. */
static void test_damage(void)
{
    g_autoptr(Entries) entries = sample(false);
    g_autoptr(GString) whole = index_file_format(entries, false);
    for (size_t len = 0; len < whole->len; len++)
        g_assert_null(parse(whole->str, len, false, NULL));

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autofree char *text = g_memdup2(whole->str, whole->len);
        for (int i = 0; i < 6; i++)
            text[g_rand_int_range(random, 8, (int)whole->len)] = (char)g_rand_int(random);
        g_autoptr(IndexFile) index = parse(text, whole->len, false, NULL);
        for (size_t i = 0; index && i < index->count; i++) {
            const char *start = g_bytes_get_data(index->bytes, NULL), *path = index->items[i].path;
            g_assert_true(path > start && path + strlen(path) < start + whole->len);
            g_assert_nonnull(index_file_find(index, path));
        }
    }
}

static void test_plain_paths(void)
{
    static const struct {
        const char *path;
        bool plain;
    } rows[] = {
        {"a/b", true},  {".gitignore", true}, {"a/..b", true}, {"x.git/y", true},
        {"", false},    {"/a", false},        {"a/", false},   {"a//b", false},
        {"./a", false}, {"a/../b", false},    {".git", false}, {"a/.GiT/config", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_test_message("%s", rows[i].path);
        g_assert_cmpint(work_tree_path_is_plain(rows[i].path), ==, rows[i].plain);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/workspace/index/round-trip", test_round_trip);
    g_test_add_func("/workspace/index/ranges", test_ranges);
    g_test_add_func("/workspace/index/refusals", test_refusals);
    g_test_add_func("/workspace/index/damage", test_damage);
    g_test_add_func("/workspace/plain-paths", test_plain_paths);
    return g_test_run();
}
