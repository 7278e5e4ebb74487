/* postern-review, the helper that handles everything untrusted in a code review: the change, and
 * the reviewer's findings. It confines itself before it reads either. protocol.h describes its two
 * operations. */
#include "base/fd.h"
#include "gate/confine.h"
#include "gate/secrets/scanner.h"
#include "review/compose.h"
#include "review/prepare.h"
#include "review/protocol.h"

#include <signal.h>

static GString *redact(void *scanner, Span text)
{
    return scanner_redact(scanner, text);
}

static json_t *check(const json_t *request, GError **error)
{
    g_autoptr(Scanner) scanner =
        text_confine(REVIEW_CPU_SECONDS, error) ? scanner_new(NULL, error) : NULL;
    g_autoptr(GString) diff =
        scanner ? fd_read_all(REVIEW_FD_DIFF, REVIEW_DIFF_BYTES_MAX, error) : NULL;
    if (!diff)
        return NULL;
    g_autoptr(GString) result = fd_read_all(REVIEW_FD_RESULT, REVIEW_RESULT_BYTES_MAX, error);
    if (!result) {
        g_prefix_error(error, "the findings: ");
        return NULL;
    }
    g_auto(GStrv) links = json_to_strv(json_object_get(request, "links"));
    MarkdownRules rules = {links, redact, scanner};
    g_autoptr(Patch) patch = patch_parse(span_of_string(diff));
    g_autoptr(Findings) findings =
        findings_read(request, patch, &rules, span_of_string(result), error);
    return findings ? compose_review(request, findings, &rules) : NULL;
}

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = helper_read_request(&error), answer = NULL;
    if (request)
        answer = g_strcmp0(json_get_string(request, "operation"), "prepare") == 0
                     ? review_prepare(request, &error)
                     : check(request, &error);
    if (!answer)
        answer = helper_failure(error);
    return helper_answer(answer);
}
