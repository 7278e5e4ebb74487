#include "run/plan/conversation_search.h"

#include "change/conversation.h"
#include "state/record_file.h"
#include "state/run_lookup.h"
#include "state/state.h"

#include <unistd.h>

/* An agent also writes files when it fails before the model has answered, or is only asked for its
 * version. Such a run must not hide the conversation before it. */
static bool is_false_start(const char *state, const Record *record)
{
    if (record->status != STATUS_FINISHED || record->continues ||
        json_get_integer(record->usage, "output_tokens") > 0)
        return false;
    return (record->command_exit_code > 0 && !record_is_thread(record)) ||
           (json_get_integer(record->usage, "requests") == 0 &&
            !conversation_is_named(state, record->id, NULL, CONVERSATION_SUFFIX));
}

/* `bytes_left` is NULL to look only at the names of files. */
static GPtrArray *search(const char *state, const ConversationQuery *query, uint64_t *bytes_left)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    g_autoptr(GHashTable) continued = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) false_starts = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    g_auto(GStrv) ids = state_list(state, "runs");
    for (char **id = ids; *id && found->len < query->count_max; id++) {
        g_autofree char *history = state_run_path(state, *id, RUN_HISTORY);
        g_autoptr(Record) record =
            access(history, F_OK) == 0 ? record_load(state, *id, NULL) : NULL;
        if (!record || !run_started_in(record, query->dir) ||
            (!query->preset && !record->resumable))
            continue;
        bool is_continued = g_hash_table_contains(continued, *id);
        bool is_wanted =
            !is_continued &&
            (bytes_left
                 ? conversation_mentions(state, *id, query->preset, query->session, bytes_left)
                 : conversation_is_named(state, *id, query->preset, query->session ?: ""));
        if (record->continues && (is_continued || is_wanted))
            g_hash_table_add(continued, g_strdup(record->continues));
        if (!is_wanted)
            continue;
        GPtrArray *list = !query->session && is_false_start(state, record) ? false_starts : found;
        if (list->len < query->count_max)
            g_ptr_array_add(list, g_steal_pointer(&record));
    }
    while (found->len < query->count_max && false_starts->len > 0)
        g_ptr_array_add(found, g_ptr_array_steal_index(false_starts, 0));
    return found;
}

GPtrArray *conversation_search(const char *state, const ConversationQuery *query)
{
    g_autoptr(GPtrArray) named = search(state, query, NULL);
    return named->len > 0 || !query->session
               ? g_steal_pointer(&named)
               : search(state, query, &(uint64_t){CONVERSATION_SEARCH_BYTES_MAX});
}
