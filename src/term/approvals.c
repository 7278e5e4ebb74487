#include "term/approvals.h"

#include "term/print.h"

static void print_request(const json_t *request)
{
    term_print(stdout, STYLE_BOLD, "%s", json_get_text(request, "id"));
    term_print(stdout, STYLE_PLAIN, "  %s", json_get_text(request, "what"));
    if (json_get_string(request, "outcome"))
        term_print(stdout, STYLE_WARN, "  %s", json_get_text(request, "outcome"));
    else
        term_print(stdout, STYLE_DIM, "  until %s", json_get_text(request, "expires"));
    term_end_line(stdout);
    term_print_quoted(STYLE_PLAIN, "  | ", json_get_text(request, "input"));
    json_int_t bytes = json_get_integer(request, "bytes");
    if (bytes > (json_int_t)strlen(json_get_text(request, "input"))) {
        term_print(stdout, STYLE_WARN, "  only the start of its %lld bytes is shown", bytes);
        term_end_line(stdout);
    }
}

void approvals_print(const json_t *requests)
{
    if (json_array_size(requests) == 0)
        term_say("nothing waits for an approval");
    for (size_t i = 0; i < json_array_size(requests); i++)
        print_request(json_array_get(requests, i));
}
