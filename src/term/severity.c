#include "term/severity.h"

#include "base/names.h"
#include "policy/config/config.h"

static const char *const words[] = {CONFIG_SEVERITIES};
static const Names names = NAMES_OF(words);
G_STATIC_ASSERT(G_N_ELEMENTS(words) == SEVERITY_CRITICAL + 1);

Severity severity_named(const char *name)
{
    int found = names_find(&names, name);
    return found < 0 ? SEVERITY_INFO : (Severity)found;
}
