#include "model/record_facts.h"

#include "model/effect.h"

bool record_status_is(const Record *record, RunStatus status)
{
    return record && record->status == status;
}

bool record_is_thread(const Record *record)
{
    return record && record->thread.idle_ms > 0;
}

bool record_is_open_thread(const Record *record)
{
    return record_is_thread(record) && !record_has_ended(record);
}

bool record_is_unsettled(const Record *record)
{
    return record_status_is(record, STATUS_RUNNING) && record->purpose != PURPOSE_USERS;
}

bool record_has_ended(const Record *record)
{
    return record->status != STATUS_RUNNING && record->status != STATUS_IDLE;
}

const char *record_repository_name(const Record *record)
{
    return record->repository.mirror_of ?: record->repository.path;
}

GateVerdict record_verdict(const Record *record)
{
    return gate_report_verdict(record->gate);
}

bool record_has_other_results(const Record *record)
{
    return record->kept->len > 0 || record->not_kept->len > 0 || record->moved_to;
}

bool record_has_only_commits(const Record *record)
{
    return record->tip && json_get_integer(record->changes, "file_count") == 0;
}

bool record_undoes_apply(const Record *record)
{
    return record_verdict(record) == GATE_EMPTY && record->applied_tip &&
           g_strcmp0(record->applied_tip, record->repository.base) != 0;
}

bool record_can_force(const Record *record)
{
    return record_verdict(record) == GATE_REFUSE && record->tip &&
           !json_is_false(json_object_get(record->gate, "forceable"));
}

/* Whether the change was refused only for its paths, and the settings let a person approve some. */
static bool may_be_approved(const Record *record)
{
    const json_t *findings = json_object_get(record->gate, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!json_member_is(json_array_get(findings, i), "code", "gate_protected_path") &&
            !json_member_is(json_array_get(findings, i), "code", "gate_github_write"))
            return false;
    return json_object_get(record->gate_settings, "ask") && record_can_force(record) &&
           !json_object_get(record->gate, "omitted");
}

bool record_can_publish(const Record *record)
{
    const json_t *pushes = json_object_get(record->publication, "pushes");
    if (record_verdict(record) == GATE_EMPTY)
        for (size_t i = 0; i < json_array_size(pushes); i++)
            if (json_is_true(json_object_get(json_array_get(pushes, i), "sent")))
                return true;
    return record_verdict(record) == GATE_PASS || may_be_approved(record);
}

bool record_is_published(const Record *record)
{
    const json_t *pushes = json_object_get(record->publication, "pushes");
    const json_t *last = json_array_get(pushes, json_array_size(pushes) - 1);
    const json_t *pull = json_object_get(record->publication, "pull_request");
    const json_t *wanted = json_object_get(record->publication, "wanted");
    bool has_all =
        json_member_is(last, "change_set", record->tip) || json_member_is(last, "new", record->tip);
    bool wants_pull = pull || json_is_true(json_object_get(wanted, "pull_request"));
    return has_all && effect_outcome(last) == OUTCOME_ACCEPTED &&
           (!wants_pull || effect_outcome(pull) == OUTCOME_ACCEPTED);
}

const char *record_pull_url(const Record *record)
{
    return json_get_string(json_object_get(record->publication, "pull_request"), "url");
}
