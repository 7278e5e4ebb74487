#include "term/sarif.h"

#include "term/severity.h"

static const struct {
    const char *id;
    const char *text;
} rules[] = {
    {"gate_secret", "A secret"},
    {"gate_github_write", "A change under .github/"},
    {"gate_protected_path", "A change to a protected path"},
    {"diff_too_large", "A change that is over a limit"},
    {"unsupported_change", "A change that cannot be judged"},
};

/* Braces mark placeholders in a message (section 3.11.5), and brackets links (3.11.6). */
static json_t *message(const char *text)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    for (; *text; text++) {
        if (*text == '{' || *text == '}')
            g_string_append_c(plain, *text);
        else if (*text == '[' || *text == ']')
            g_string_append_c(plain, '\\');
        g_string_append_c(plain, *text);
    }
    return json_pack("{s:s}", "text", plain->str);
}

/* GitHub drops a result without a location, so one about the change as a whole is put at ".". */
static json_t *location(const json_t *finding)
{
    const char *path = json_get_string(finding, "path");
    json_int_t line = path ? json_get_integer(finding, "line") : 0;
    g_autofree char *uri = g_uri_escape_string(path ?: ".", "/", FALSE);
    json_int_t start = json_get_integer(finding, "start_line");
    return json_pack("{s:{s:{s:s+}, s:{s:I, s:o*}}}", "physicalLocation", "artifactLocation", "uri",
                     *uri == '/' ? "file://" : "", uri, "region", "startLine",
                     start ?: MAX(line, 1), "endLine", start ? json_integer(line) : NULL);
}

static json_t *result(const json_t *finding)
{
    const char *commit = json_get_string(finding, "commit");
    return json_pack("{s:s, s:s, s:o, s:[o], s:o*}", "ruleId",
                     json_get_string(finding, "code") ?: "unknown", "level", "error", "message",
                     message(json_get_text(finding, "message")), "locations", location(finding),
                     "properties", commit ? json_pack("{s:s}", "commit", commit) : NULL);
}

static json_t *invocation(const json_t *report)
{
    json_t *notes = json_array();
    const char *error = json_get_string(report, "error");
    if (error)
        json_array_append_new(notes,
                              json_pack("{s:s, s:o}", "level", "error", "message", message(error)));
    json_int_t omitted = json_get_integer(report, "omitted");
    g_autofree char *more = g_strdup_printf("%lld more findings are not listed", omitted);
    if (omitted > 0)
        json_array_append_new(
            notes, json_pack("{s:s, s:o}", "level", "warning", "message", message(more)));
    return json_pack("{s:b, s:o}", "executionSuccessful", !error, "toolExecutionNotifications",
                     notes);
}

static json_t *log_of(json_t *described, json_t *invoked, json_t *results)
{
    return json_pack("{s:s, s:s, s:[{s:{s:{s:s, s:s, s:o}}, s:[o], s:o}]}", "$schema",
                     "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs",
                     "tool", "driver", "name", "Postern", "version", POSTERN_VERSION, "rules",
                     described, "invocations", invoked, "results", results);
}

static json_t *rule(const char *id, const char *text)
{
    return json_pack("{s:s, s:o}", "id", id, "shortDescription", message(text));
}

json_t *sarif_from_report(const json_t *report)
{
    json_t *described = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        json_array_append_new(described, rule(rules[i].id, rules[i].text));
    json_t *results = json_array();
    const json_t *findings = json_object_get(report, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        json_array_append_new(results, result(json_array_get(findings, i)));
    return log_of(described, invocation(report), results);
}

static json_t *review_result(const json_t *finding)
{
    const char *severity = json_get_text(finding, "severity"), *level = "note";
    if (severity_named(severity) == SEVERITY_MEDIUM)
        level = "warning";
    else if (severity_named(severity) >= SEVERITY_HIGH)
        level = "error";
    g_autofree char *text = g_strjoin("\n\n", json_get_string(finding, "title"),
                                      json_get_string(finding, "body"), NULL);
    return json_pack("{s:s, s:s, s:o, s:[o], s:{s:O?}, s:{s:s, s:O?}}", "ruleId", "review", "level",
                     level, "message", message(g_strstrip(text)), "locations", location(finding),
                     "partialFingerprints", "postern/v1", json_object_get(finding, "fingerprint"),
                     "properties", "severity", severity, "category",
                     json_object_get(finding, "category"));
}

json_t *sarif_from_review(const json_t *review)
{
    json_t *results = json_array(), *invoked = invocation(review);
    const json_t *findings = json_object_get(review, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        json_array_append_new(results, review_result(json_array_get(findings, i)));
    const char *note = json_get_string(review, "skipped") ?: json_get_string(review, "tally");
    json_array_append_new(json_object_get(invoked, "toolExecutionNotifications"),
                          json_pack("{s:s, s:o}", "level", "note", "message", message(note ?: "")));
    return log_of(json_pack("[o]", rule("review", "A reviewer's finding")), invoked, results);
}
