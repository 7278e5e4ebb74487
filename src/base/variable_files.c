#include "base/variable_files.h"

#include "base/file.h"
#include "base/secret.h"

#define SUFFIX "_FILE"

static bool load(const char *pointer, GError **error)
{
    g_autofree char *name = g_strndup(pointer, strlen(pointer) - strlen(SUFFIX));
    if (*(g_getenv(name) ?: ""))
        return fail(error, "%s is set too; keep one of the two", name);
    g_autofree char *value = file_read_value(g_getenv(pointer), SECRET_BYTES_MAX, error);
    if (!value)
        return false;
    g_unsetenv(pointer);
    return g_setenv(name, value, TRUE) ||
           fail(error, "cannot set the environment variable %s", name);
}

bool variable_files_load(GError **error)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_regex_match_simple("^POSTERN_[A-Z_]+" SUFFIX "$", *name, G_REGEX_RAW, 0) &&
            *(g_getenv(*name) ?: "") && !load(*name, error))
            return fail_prefix(error, "$%s: ", *name);
    return true;
}
