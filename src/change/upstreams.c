#include "change/upstreams.h"

#include "base/tree.h"
#include "change/push_repo.h"
#include "policy/forge/remote.h"
#include "state/ledger.h"
#include "workspace/capture.h"

#include <fcntl.h>

enum {
    CLAIMS_MAX = CAPTURE_FETCHED_MAX * 8,
    UPSTREAMS_MAX = 256, /* a long thread may pull many times; the oldest are dropped */
};

char *upstreams_own_branch(const char *state, const char *id)
{
    g_autoptr(json_t) ledger = ledger_load(state, id, NULL);
    const json_t *pushes = json_object_get(ledger, "pushes");
    return g_strdup(json_get_string(json_array_get(pushes, json_array_size(pushes) - 1), "branch")
                        ?: json_get_text(json_object_get(ledger, "wanted"), "branch"));
}

static bool is_confirmed(const Record *record, const char *commit)
{
    return g_strv_contains((const char *const *)record->upstreams, commit);
}

static void add(Record *record, const char *commit)
{
    if (!is_confirmed(record, commit))
        codec_add_text(&record->upstreams, commit);
    if (g_strv_length(record->upstreams) > UPSTREAMS_MAX) {
        g_free(record->upstreams[0]);
        memmove(record->upstreams, record->upstreams + 1, (UPSTREAMS_MAX + 1) * sizeof(char *));
    }
}

/* Returns whether the run pushed `commit` itself, which makes it no upstream. In that case this
 * adds the push's "floor" instead: the newest commit that others had put on the branch. */
static bool note_own_push(const json_t *ledger, const char *commit, Record *record)
{
    const json_t *pushes = json_object_get(ledger, "pushes");
    for (size_t i = 0; i < json_array_size(pushes); i++) {
        const json_t *push = json_array_get(pushes, i);
        if (!json_member_is(push, "new", commit))
            continue;
        if (json_get_string(push, "floor"))
            add(record, json_get_string(push, "floor"));
        return true;
    }
    return false;
}

static bool ask_origin(const Scratch *scratch, const GPtrArray *claims, Record *record,
                       GError **error)
{
    g_autoptr(json_t) branches = json_array();
    for (guint i = 0; i < claims->len; i++)
        json_array_append_new(branches, json_text(((CapturedLine *)claims->pdata[i])->name));
    g_autofree char *dir = scratch_path(scratch, "origin");
    Forge forge = {record->forge, scratch->path};
    g_auto(Destination) origin = {0};
    g_autoptr(PushRepo) repo =
        tree_remove(AT_FDCWD, dir, error) &&
                destination_find(&origin, &record->repository, "origin", error)
            ? push_repo_new(&forge, &origin, record, dir, error)
            : NULL;
    if (!repo || !push_repo_read_remote(repo, branches, error))
        return false;
    const char *missing = NULL;
    for (guint i = 0; i < claims->len; i++) {
        const CapturedLine *claim = claims->pdata[i];
        if (push_repo_contains(repo, push_repo_head(repo, claim->name), claim->value))
            add(record, claim->value);
    }
    for (guint i = 0; i < claims->len; i++)
        if (!is_confirmed(record, ((CapturedLine *)claims->pdata[i])->value))
            missing = ((CapturedLine *)claims->pdata[i])->value;
    return !missing || fail(error, "%s does not have the commit %.10s", origin.shown, missing);
}

void upstreams_confirm(const char *state, const Scratch *scratch, const GArray *claims,
                       const Observer *observer, Record *record)
{
    g_autoptr(json_t) ledger = claims->len ? ledger_load(state, scratch->id, NULL) : NULL;
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < MIN(claims->len, (guint)CLAIMS_MAX); i++) {
        CapturedLine *claim = &g_array_index(claims, CapturedLine, i);
        if (remote_check_branch(span_of(claim->name), NULL) &&
            !is_confirmed(record, claim->value) && !note_own_push(ledger, claim->value, record))
            g_ptr_array_add(open, claim);
    }
    g_autoptr(GError) error = NULL;
    if (open->len == 0 || ask_origin(scratch, open, record, &error))
        return;
    observer_say(observer, NOTICE_INFO,
                 "what the run fetched counts as its own work, since it could not be confirmed: %s",
                 error->message);
}
