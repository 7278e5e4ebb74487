#include "model/verdict.h"

#include "base/names.h"

static const char *const words[] = {
    [GATE_ERROR] = "error", [GATE_REFUSE] = "refuse", [GATE_EMPTY] = "empty", [GATE_PASS] = "pass"};

static const Names names = NAMES_OF(words);

const char *gate_verdict_name(GateVerdict verdict)
{
    return words[verdict];
}

GateVerdict gate_report_verdict(const json_t *report)
{
    return (GateVerdict)MAX(names_find(&names, json_get_string(report, "verdict")), GATE_ERROR);
}

bool gate_changes_are_none(const json_t *changes)
{
    return json_is_object(changes) && json_get_integer(changes, "commits") == 0 &&
           json_get_integer(changes, "file_count") == 0;
}
