#include "state/undo_log.h"

#include "base/file.h"
#include "base/git.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MARK "pending.json"

enum {
    MARK_BYTES_MAX = 1024
};

char *undo_log_path(const char *state, const char *id, unsigned number)
{
    g_autofree char *name = g_strdup_printf("undo/%u", number);
    return state_run_path(state, id, name);
}

unsigned undo_log_count(const char *state, const char *id)
{
    for (unsigned count = 0;; count++) {
        g_autofree char *path = undo_log_path(state, id, count + 1);
        if (access(path, F_OK) < 0)
            return count;
    }
}

char *undo_log_pack_path(const char *state, const char *id, const char *tip)
{
    g_autofree char *name = g_strconcat("applied-", tip, ".pack", NULL);
    return state_run_path(state, id, name);
}

bool undo_log_set_applied(const char *state, Record *record, const char *tip, const char *from,
                          const char *pack_path, GError **error)
{
    g_autofree char *path = tip ? undo_log_pack_path(state, record->id, tip) : NULL;
    if (path && link(pack_path, path) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot write %s", path);
    codec_set_text(&record->applied_tip, tip);
    codec_set_text(&record->applied_from, from);
    return true;
}

bool undo_log_inherit(const char *state, const Record *earlier, Record *record, GError **error)
{
    const char *tip = earlier->applied_tip;
    g_autofree char *path = tip ? undo_log_pack_path(state, earlier->id, tip) : NULL;
    return undo_log_set_applied(state, record, tip, earlier->applied_from, path, error);
}

json_t *undo_log_remember(const Record *record, bool is_live)
{
    json_t *note = record_part_to_json(record, RECORD_APPLY | RECORD_TIP);
    if (is_live)
        json_object_set_new(note, "live", json_true());
    return note;
}

bool undo_log_is_live(const json_t *note)
{
    return json_is_true(json_object_get(note, "live"));
}

void undo_log_put_back(const char *state, Record *record, const Record *before)
{
    record_copy_part(record, before, RECORD_APPLY);
    /* --live drops the packs of its older applies. To take nothing for applied loses no edit. */
    const char *tip = record->applied_tip;
    g_autofree char *pack = tip ? undo_log_pack_path(state, record->id, tip) : NULL;
    if (pack && access(pack, F_OK) < 0)
        undo_log_set_applied(state, record, NULL, NULL, NULL, NULL);
    /* If a thread has changed more since, its present change has never been applied whole. */
    if (g_strcmp0(before->tip, record->tip) != 0)
        codec_set_text(&record->applied, NULL);
}

bool undo_log_mark(const Scratch *scratch, const char *id, unsigned number, PendingKind kind,
                   GError **error)
{
    g_autofree char *path = scratch_path(scratch, MARK);
    g_autoptr(json_t) mark =
        json_pack("{s:s, s:i, s:i}", "run", id, "number", number, "kind", kind);
    g_autofree char *text = json_print(mark, false);
    return file_replace(path, span_of(text), true, error);
}

void undo_log_unmark(const Scratch *scratch)
{
    unlinkat(scratch->lock, MARK, 0);
}

bool undo_log_find_mark(const Scratch *scratch, Pending *pending)
{
    g_autoptr(GString) text = file_read(scratch->lock, MARK, MARK_BYTES_MAX, NULL);
    g_autoptr(json_t) mark = text ? json_parse(span_of_string(text), NULL) : NULL;
    *pending = (Pending){.number = (unsigned)json_get_integer(mark, "number"),
                         .kind = (PendingKind)json_get_integer(mark, "kind")};
    g_strlcpy(pending->id, json_get_text(mark, "run"), sizeof pending->id);
    return state_is_id(pending->id);
}
