#include "text/client.h"

#include "base/fd.h"
#include "base/secret.h"

static json_t *ask(const json_t *request, const GPtrArray *secrets, int seconds, GError **error)
{
    AUTO_CLOSE int secrets_fd = secret_list_to_fd(secrets, error);
    HelperCall call = {.program = "postern-text",
                       .title = "the check of the text",
                       .request = request,
                       .fds = &secrets_fd,
                       .fd_count = 1,
                       .timeout_ms = 1000L * seconds};
    return secrets_fd < 0 ? NULL : helper_call(&call, error);
}

json_t *text_check(const char *title, const char *body, const json_t *links,
                   const GPtrArray *secrets, GError **error)
{
    g_autoptr(json_t) request =
        json_pack("{s:o*, s:o*, s:O*}", "title", title ? json_text(title) : NULL, "body",
                  body ? json_text(body) : NULL, "links", links);
    return ask(request, secrets, 2 * TEXT_CPU_SECONDS, error);
}

bool text_check_secrets(const char *text, int seconds, GError **error)
{
    g_autoptr(json_t) request = json_pack("{s:o}", "text", json_text(text)),
                      answer = ask(request, NULL, seconds, error);
    return answer != NULL;
}
