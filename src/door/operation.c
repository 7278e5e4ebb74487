#include "door/operation.h"

bool door_path_take_prefix(Span *path, const char *prefix, bool caseless)
{
    Span start = {path->data, MIN(path->len, strlen(prefix))};
    Span rest = span_skip(*path, start.len);
    if (!(caseless ? span_is_caseless : span_is)(start, prefix) ||
        (rest.len > 0 && rest.data[0] != '/'))
        return false;
    *path = rest;
    return true;
}
