#include "model/run_kind.h"

static const char *const words[] = {
    [KIND_NONE] = "",           [KIND_RUN] = "run",   [KIND_THREAD] = "thread",
    [KIND_REVIEW] = "review",   [KIND_SHIP] = "ship", [KIND_COMMENT] = "comment",
    [KIND_PUBLISH] = "publish",
};
const Names run_kind_names = NAMES_OF(words);

const char *run_kind_name(RunKind kind)
{
    return words[kind];
}

RunKind run_kind_of(const json_t *run)
{
    int found = names_find(&run_kind_names, json_get_string(run, "kind"));
    return found < 0 ? KIND_NONE : (RunKind)found;
}
