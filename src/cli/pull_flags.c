#include "cli/pull_flags.h"

#include "base/file.h"
#include "policy/forge/remote.h"
#include "text/client.h"

#include <fcntl.h>

json_t *pull_flags_read(const PullFlags *flags, GError **error)
{
    g_autoptr(GString) body =
        flags->body_file ? file_read(AT_FDCWD, flags->body_file, TEXT_BODY_BYTES_MAX, error) : NULL;
    if ((flags->body_file && !body) ||
        (flags->base && !remote_check_branch(span_of(flags->base), error)))
        return NULL;
    if (body && !g_utf8_validate_len(body->str, body->len, NULL)) {
        error_set(error, "%s is not text in UTF-8", flags->body_file);
        return NULL;
    }
    return json_pack("{s:o*, s:s*, s:s*, s:o*}", "title",
                     flags->title ? json_text(flags->title) : NULL, "body", body ? body->str : NULL,
                     "base", flags->base, "draft", flags->draft ? json_true() : NULL);
}

void pull_flags_clear(PullFlags *flags)
{
    g_free(flags->title);
    g_free(flags->body_file);
    g_free(flags->base);
}
