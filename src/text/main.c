/* postern-text, the helper that searches text from a run for secrets and sanitises its Markdown. It
 * confines itself before it reads the untrusted text. client.h describes its requests. */
#include "base/secret.h"
#include "gate/confine.h"
#include "gate/secrets/scanner.h"
#include "text/client.h"
#include "text/markdown.h"

#include <signal.h>

static void note_first(const ScanHit *hit, void *data)
{
    char **found = data;
    *found = *found ?: g_strdup_printf("%s, in line %zu", hit->what, hit->line);
}

static bool check_secrets(Scanner *scanner, const char *name, const char *text, GError **error)
{
    g_autofree char *found = NULL;
    if (!scanner_scan(scanner, span_of(text), note_first, &found, error))
        return false;
    if (found)
        error_set_as(ERROR_REFUSED, error, "the %s has %s (rule gate_secret)", name, found);
    return !found;
}

/* Cleaning and rendering can each put together a secret that was in pieces. */
static bool check_one(Scanner *scanner, const MarkdownRules *rules, const char *name,
                      const json_t *request, json_t *answer, GError **error)
{
    const char *text = json_get_string(request, name);
    if (!text)
        return true;
    g_autoptr(GString) clean = markdown_clean(rules, span_of(text));
    g_autofree char *safe = g_str_equal(name, "title")
                                ? markdown_line(rules, span_of(text), MARKDOWN_TITLE_MAX)
                                : markdown_sanitise(rules, span_of(text), TEXT_BODY_BYTES_MAX);
    g_autofree char *seen = markdown_to_plain(safe);
    json_object_set_new(answer, name, json_string(safe));
    return check_secrets(scanner, name, clean->str, error) &&
           check_secrets(scanner, name, safe, error) && check_secrets(scanner, name, seen, error);
}

/* Searches the text as it is, and also without emphasis marks, as a chat program would show it. */
static bool check_unparsed(Scanner *scanner, const char *text, GError **error)
{
    if (!text)
        return true;
    g_autoptr(GString) clean = markdown_clean(&(MarkdownRules){0}, span_of(text));
    g_auto(GStrv) pieces = g_strsplit_set(clean->str, "*~`", -1);
    g_autofree char *seen = g_strjoinv("", pieces);
    return check_secrets(scanner, "text", clean->str, error) &&
           check_secrets(scanner, "text", seen, error);
}

static json_t *answer_request(GError **error)
{
    if (!text_confine(TEXT_CPU_SECONDS, error))
        return NULL;
    g_autoptr(json_t) request = helper_read_request(error);
    g_autoptr(GPtrArray) secrets = request ? secret_list_from_fd(TEXT_FD_SECRETS, error) : NULL;
    g_autoptr(Scanner) scanner = secrets ? scanner_new(secrets, error) : NULL;
    if (!scanner)
        return NULL;
    g_auto(GStrv) links = json_to_strv(json_object_get(request, "links"));
    MarkdownRules rules = {links};
    g_autoptr(json_t) answer = json_object();
    return check_one(scanner, &rules, "title", request, answer, error) &&
                   check_one(scanner, &rules, "body", request, answer, error) &&
                   check_unparsed(scanner, json_get_string(request, "text"), error)
               ? g_steal_pointer(&answer)
               : NULL;
}

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) answer = answer_request(&error) ?: helper_failure(error);
    return helper_answer(answer);
}
