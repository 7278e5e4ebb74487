/* The API's routes for approvals, on local runs: lists the operations that wait for a person,
 * and decides one by running `postern approve` or `postern deny`. */
#include "dashboard/page.h"
#include "dashboard/subcommand.h"
#include "state/approval.h"
#include "state/state.h"

static json_t *present(const json_t *approval, const char *run)
{
    return json_pack(
        "{s:O, s:s, s:o, s:s*, s:s*}", "id", json_object_get(approval, "id"), "run", run, "request",
        call_pick(approval, "kind what input bytes digest asked expires"), "outcome",
        json_get_string(approval, "outcome"), "decided_by", json_get_string(approval, "by"));
}

static json_t *list_approvals(Call *call, GError **error)
{
    const char *state = local_of(call)->state;
    g_autoptr(json_t) waiting = json_array();
    g_auto(GStrv) runs = state_list(state, "scratch");
    for (char **run = runs; *run; run++) {
        g_autoptr(json_t) all = approval_list(state, *run);
        for (size_t i = 0; i < json_array_size(all); i++)
            if (!json_get_string(json_array_get(all, i), "outcome"))
                json_array_append_new(waiting, present(json_array_get(all, i), *run));
    }
    return page_of(call, waiting, error);
}

static json_t *find(Call *call, GError **error)
{
    g_autoptr(Record) record = local_find_owner(call, "approval", error);
    if (!record)
        return NULL;
    const json_t *all = record->approvals;
    for (size_t i = 0; i < json_array_size(all); i++)
        if (json_member_is(json_array_get(all, i), "id", json_get_string(call->params, "approval")))
            return present(json_array_get(all, i), record->id);
    return refuse(error, 404, "there is no such approval");
}

static json_t *decide(Call *call, GError **error)
{
    g_autoptr(json_t) approval = find(call, error);
    const char *verb = json_is_true(json_object_get(call->body, "approved")) ? "approve" : "deny";
    return approval && subcommand_run_words(local_of(call), error, verb,
                                            json_get_string(approval, "id"))
               ? find(call, error)
               : NULL;
}

const NamedHandler local_approvals[] = {
    {"list_approvals", list_approvals}, {"decide", decide}, {NULL}};
