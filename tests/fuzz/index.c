#include "fuzz.h"
#include "workspace/git/index_file.h"

/* Each item of an index that parses can be read and found again. */
void fuzz_one(Span input)
{
    g_autoptr(GBytes) bytes = g_bytes_new(input.data, input.len);
    g_autoptr(IndexFile) index = index_file_parse(bytes, input.len % 2, NULL);
    for (size_t i = 0; index && i < index->count; i++) {
        Entry entry = index_file_entry(index, &index->items[i]);
        g_assert_true(git_is_object_id(span_of(entry.id)));
        g_assert_nonnull(index_file_find(index, index->items[i].path));
    }
}
