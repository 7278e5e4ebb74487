#include "review/compose.h"

#include "base/text.h"
#include "review/protocol.h"

enum {
    SUMMARY_BYTES_MAX = 4000,
    COMMENT_BYTES_MAX = 4000,
    /* The rest of GitHub's limit is for the summary, the counts and the REVIEW_MARK line. */
    ENTRIES_BYTES_MAX = MARKDOWN_BODY_MAX - 10000,
    SHOWN_BYTES_MAX = 16000,
};

static char *clean_path(const MarkdownRules *rules, const Finding *finding)
{
    return g_strdelimit(g_string_free(markdown_clean(rules, span_of(finding->path)), FALSE), "\n\t",
                        ' ');
}

/* Returns a finding as Markdown. The text is sanitised after Postern's own words are added, so its
 * safety does not depend on how the pieces join. */
static char *describe(const MarkdownRules *rules, const Finding *finding, bool with_place,
                      size_t limit)
{
    const char *severity = finding_severity(finding);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "**%c%s**", g_ascii_toupper(severity[0]), severity + 1);
    if (*finding->category)
        g_string_append_printf(text, " (%s)", finding->category);
    if (with_place) {
        g_autofree char *path = clean_path(rules, finding);
        g_autofree char *place = finding->line
                                     ? g_strdup_printf("%s:%" G_GINT64_FORMAT, path, finding->line)
                                     : g_strdup(path);
        g_autofree char *span = markdown_span(place);
        g_string_append_printf(text, " in %s", span);
    }
    g_string_append_printf(text, "%s%s\n\n%s", *finding->title ? ": " : "", finding->title,
                           finding->body);
    return markdown_sanitise(rules, span_of_string(text), limit);
}

static json_t *make_comment(const MarkdownRules *rules, const Finding *finding)
{
    g_autofree char *words = describe(rules, finding, false, COMMENT_BYTES_MAX);
    g_autofree char *fence =
        finding->suggestion ? markdown_fence("suggestion", finding->suggestion) : NULL;
    return json_pack("{s:s, s:I, s:s, s:o*, s:s*, s:s++}", "path", finding->path, "line",
                     (json_int_t)finding->line, "side", "RIGHT", "start_line",
                     finding->start_line ? json_integer(finding->start_line) : NULL, "start_side",
                     finding->start_line ? "RIGHT" : NULL, "body", words, fence ? "\n\n" : "",
                     fence ?: "");
}

static void append_block(GString *body, const char *block)
{
    if (*block)
        g_string_append_printf(body, "%s%s", body->len > 0 ? "\n\n" : "", block);
}

static void append_entry(GString *body, const MarkdownRules *rules, const Finding *finding,
                         size_t share)
{
    g_autofree char *words = describe(rules, finding, true, MIN(share, COMMENT_BYTES_MAX));
    g_autofree char *fence =
        finding->suggestion ? markdown_fence("text", finding->suggestion) : NULL;
    append_block(body, words);
    if (fence && strlen(words) + strlen(fence) + 2 <= share)
        append_block(body, fence);
}

static char *describe_counts(const json_t *request, const Findings *findings)
{
    const struct {
        unsigned count;
        const char *why;
    } left_out[] = {{findings->invalid, "invalid or outside the diff"},
                    {findings->minor, "below the least severity"},
                    {findings->repeated, "reported already"},
                    {findings->excess, "over the limit"}};
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u finding%s.", findings->list->len, text_plural(findings->list->len));
    const char *lead = " Left out: ";
    for (size_t i = 0; i < G_N_ELEMENTS(left_out); i++) {
        if (left_out[i].count > 0) {
            g_string_append_printf(text, "%s%u %s", lead, left_out[i].count, left_out[i].why);
            lead = ", ";
        }
    }
    g_string_append(text, lead[0] == ',' ? "." : "");
    const json_t *files = json_object_get(request, "files");
    unsigned binary = 0;
    for (size_t i = 0; i < json_array_size(files); i++)
        binary += json_is_true(json_object_get(json_array_get(files, i), "binary"));
    if (binary > 0)
        g_string_append_printf(text, " The diff does not show %u binary file%s.", binary,
                               text_plural(binary));
    return g_string_free(text, FALSE);
}

/* `listed` are the findings that are not inline comments. */
static json_t *make_body(const json_t *request, const Findings *findings, const GPtrArray *listed,
                         const MarkdownRules *rules)
{
    g_autoptr(GString) body = g_string_new(NULL);
    g_autofree char *summary =
        markdown_sanitise(rules, span_of(findings->summary), SUMMARY_BYTES_MAX);
    append_block(body, summary);
    if (listed->len > 0)
        append_block(body,
                     listed->len < findings->list->len ? "### Other findings" : "### Findings");
    for (guint i = 0; i < listed->len; i++)
        append_entry(body, rules, listed->pdata[i], ENTRIES_BYTES_MAX / listed->len - 2);
    g_autofree char *counts = describe_counts(request, findings);
    g_autofree char *footer = g_strconcat("_Postern review. ", counts, "_", NULL);
    append_block(body, footer);
    if (json_get_string(request, "key")) {
        g_string_append_printf(body, "\n\n" REVIEW_MARK "%s", json_get_string(request, "key"));
        for (guint i = 0; i < findings->list->len; i++)
            g_string_append_printf(body, " %s",
                                   ((const Finding *)findings->list->pdata[i])->fingerprint);
        g_string_append_c(body, ')');
    }
    return json_string(body->str);
}

/* For the terminal and SARIF, where Markdown is not rendered. */
static json_t *plain(const char *text)
{
    g_autofree char *start = g_strndup(text, SHOWN_BYTES_MAX);
    return json_text(start);
}

static json_t *list_findings(const Findings *findings, const MarkdownRules *rules)
{
    json_t *list = json_array();
    for (guint i = 0; i < findings->list->len; i++) {
        const Finding *finding = findings->list->pdata[i];
        g_autofree char *path = clean_path(rules, finding);
        json_array_append_new(
            list,
            json_pack("{s:s, s:I, s:I, s:s, s:s, s:s, s:o, s:s?, s:s}", "path", path, "line",
                      (json_int_t)finding->line, "start_line", (json_int_t)finding->start_line,
                      "severity", finding_severity(finding), "category", finding->category, "title",
                      finding->title, "body", plain(finding->body), "suggestion",
                      finding->suggestion, "fingerprint", finding->fingerprint));
    }
    return list;
}

json_t *compose_review(const json_t *request, const Findings *findings, const MarkdownRules *rules)
{
    size_t most = (size_t)json_get_integer(request, "max_comments");
    json_t *comments = json_array();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < findings->list->len; i++) {
        Finding *finding = findings->list->pdata[i];
        if (finding->anchored && json_array_size(comments) < most)
            json_array_append_new(comments, make_comment(rules, finding));
        else
            g_ptr_array_add(others, finding);
    }
    g_autofree char *counts = describe_counts(request, findings);
    return json_pack("{s:O, s:o, s:o, s:o, s:o, s:o, s:s}", "dropped", findings->reasons, "body",
                     make_body(request, findings, others, rules), "comments", comments, "fallback",
                     make_body(request, findings, findings->list, rules), "summary",
                     plain(findings->summary), "findings", list_findings(findings, rules), "tally",
                     counts);
}
