#include "base/variable_files.h"

#include "base/file.h"
#include "base/secret.h"

#include <fcntl.h>

#define SUFFIX "_FILE"

static bool load(const char *pointer, GError **error)
{
    g_autofree char *name = g_strndup(pointer, strlen(pointer) - strlen(SUFFIX));
    if (*(g_getenv(name) ?: ""))
        return fail(error, "%s is set too; keep one of the two", name);
    g_autoptr(GString) text = file_read(AT_FDCWD, g_getenv(pointer), SECRET_BYTES_MAX, error);
    if (!text)
        return false;
    if (strlen(text->str) != text->len || !*g_strchomp(text->str))
        return fail(error, "%s is empty, or is not text", g_getenv(pointer));
    g_unsetenv(pointer);
    return g_setenv(name, text->str, TRUE) || fail(error, "cannot set %s", name);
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
