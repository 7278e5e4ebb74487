#include "workspace/capture.h"

static const char *const line_names[] = {
    [CAPTURE_LINE_CHANGE] = "change",
    [CAPTURE_LINE_BRANCH] = "branch",
    [CAPTURE_LINE_WORKTREE] = "worktree",
    [CAPTURE_LINE_STASH] = "stash",
    [CAPTURE_LINE_TAG] = "tag",
    [CAPTURE_LINE_DETACHED] = "detached",
    [CAPTURE_LINE_LEFTOVER] = "leftover",
    [CAPTURE_LINE_MOVED] = "moved",
    [CAPTURE_LINE_HALFWAY] = "halfway",
    [CAPTURE_LINE_LARGE] = "large",
    [CAPTURE_LINE_INEXACT] = "inexact",
    [CAPTURE_LINE_BUSY] = "busy",
    [CAPTURE_LINE_CHANGE_OF] = "change_of",
    [CAPTURE_LINE_SET_ASIDE] = "set_aside",
    [CAPTURE_LINE_FETCHED] = "fetched",
    [CAPTURE_LINE_IGNORED] = "ignored",
    [CAPTURE_LINE_SUBMODULE] = "submodule",
    [CAPTURE_LINE_INCLUDED] = "included",
    [CAPTURE_LINE_NOT_KEPT] = "not_kept",
};

const Names capture_line_names = NAMES_OF(line_names);
