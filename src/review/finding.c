#include "review/finding.h"

#include "policy/config/config.h"
#include "review/protocol.h"

enum {
    CATEGORY_BYTES_MAX = 40,
    SUGGESTION_BYTES_MAX = 8000,
    PATH_BYTES_MAX = 4096,
    STARTS_MAX = 50,
    REASONS_MAX = 10,
};

static const char *const severities[] = {CONFIG_SEVERITIES};

typedef struct {
    const Patch *patch;
    const MarkdownRules *rules;
    const char *root; /* of the checkout that a tool ran in, or NULL */
    json_t *paths;    /* maps each old or new path in the diff to its member of "files" */
} Reader;

const char *finding_severity(const Finding *finding)
{
    return severities[finding->severity];
}

static void finding_free(void *data)
{
    Finding *finding = data;
    g_free(finding->category);
    g_free(finding->title);
    g_free(finding->body);
    g_free(finding->suggestion);
    g_free(finding);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)

static json_t *parse(Span text, GError **error)
{
    text = span_without_bom(text);
    if (span_starts_with(text, "\xff\xfe") || span_starts_with(text, "\xfe\xff") ||
        memchr(text.data, '\0', MIN(text.len, 2))) {
        error_set(error, "the findings are in UTF-16; save them as UTF-8");
        return NULL;
    }
    json_error_t cause;
    json_t *value =
        json_loadb(text.data, text.len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &cause);
    if (value)
        return value;
    /* Jansson's message ends by quoting the text, which may be a secret. */
    const char *quote = strstr(cause.text, " near '");
    if (json_error_code(&cause) == json_error_invalid_utf8)
        error_set(error, "the findings: line %d is not UTF-8; save the findings as UTF-8",
                  cause.line);
    else
        error_set(error, "the findings are not valid JSON: line %d, column %d: %.*s", cause.line,
                  cause.column, quote ? (int)(quote - cause.text) : JSON_ERROR_TEXT_LENGTH,
                  cause.text);
    return NULL;
}

/* Looks up `key` in any letter case, since otherwise a "Line" would be silently ignored. */
static const json_t *member_of(const json_t *object, const char *key)
{
    const char *name;
    json_t *value = json_object_get(object, key);
    if (value)
        return value;
    json_object_foreach ((json_t *)object, name, value)
        if (g_ascii_strcasecmp(name, key) == 0)
            return value;
    return NULL;
}

/* The next brace that a member's name follows, or NULL. */
static const char *find_object(const char *at, const char *end)
{
    for (const char *brace; (brace = memchr(at, '{', (size_t)(end - at)));) {
        for (at = brace + 1; at < end && g_ascii_isspace(*at);)
            at++;
        if (at < end && *at == '"')
            return brace;
    }
    return NULL;
}

/* Finds the JSON answer in an agent's prose, which may put words or a code fence around it. The
 * prose may also quote a forged answer from the change under review, so two answers that differ are
 * an error. */
static json_t *parse_from_prose(Span text, GError **error)
{
    const char *end = text.data + text.len, *start = find_object(text.data, end);
    const char *first = memchr(text.data, '{', text.len);
    g_autoptr(json_t) answer = NULL;
    for (unsigned tries = 0; start && tries < STARTS_MAX; tries++) {
        json_error_t taken;
        g_autoptr(json_t) value =
            json_loadb(start, (size_t)(end - start),
                       JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, &taken);
        bool is_answer = member_of(value, "findings") != NULL;
        if (is_answer && answer && !json_equal(value, answer)) {
            error_set(error, "the agent's output has two answers that differ, so it is not clear "
                             "which is its review");
            return NULL;
        }
        if (is_answer && !answer)
            answer = g_steal_pointer(&value);
        start = find_object(start + (is_answer ? taken.position : 1), end);
    }
    if (answer && start) {
        error_set(error,
                  "the agent's words hold more than %d JSON objects, too many to rule out a second "
                  "answer",
                  STARTS_MAX);
        return NULL;
    }
    if (answer)
        return g_steal_pointer(&answer);
    const char *last = memrchr(text.data, '}', text.len);
    return parse(first && last > first ? (Span){first, (size_t)(last + 1 - first)} : text, error);
}

static json_t *unwrap(const char *member, Span result, GError **error)
{
    if (!member)
        return parse(result, error);
    if (!*member)
        return parse_from_prose(result, error);
    g_autoptr(json_t) whole = parse(result, error);
    json_t *inner = json_object_get(whole, member);
    if (whole && !inner)
        error_set(error, "the agent's answer has no \"%s\"", member);
    return json_is_string(inner)
               ? parse_from_prose((Span){json_string_value(inner), json_string_length(inner)},
                                  error)
               : json_incref(inner);
}

static Span text_of(const json_t *object, const char *key)
{
    const json_t *value = member_of(object, key);
    return (Span){json_string_value(value) ?: "", json_string_length(value)};
}

static json_t *index_paths(const json_t *files)
{
    json_t *paths = json_object();
    for (const char *const *key = (const char *const[]){"old_path", "path", NULL}; *key; key++)
        for (size_t i = 0; i < json_array_size(files); i++)
            if (json_get_string(json_array_get(files, i), *key))
                json_object_set(paths, json_get_string(json_array_get(files, i), *key),
                                json_array_get(files, i));
    return paths;
}

/* Returns the key of reader->paths that the reviewer's path `given` stands for, or NULL. The exact
 * name is tried first, since a file may well be called "b/x" or "a\b". */
static char *normalise(const Reader *reader, Span given)
{
    const json_t *paths = reader->paths;
    if (given.len > PATH_BYTES_MAX || memchr(given.data, '\0', given.len))
        return NULL;
    if (reader->root && span_starts_with(given, reader->root) &&
        given.data[strlen(reader->root)] == '/')
        given = span_skip(given, strlen(reader->root) + 1);
    if (json_object_get(paths, given.data))
        return g_strdup(given.data);
    g_autofree char *slashed = g_strdelimit(g_strdup(given.data), "\\", '/');
    g_autofree char *absolute = g_canonicalize_filename(slashed, "/" REVIEW_REPO);
    if (!g_str_has_prefix(absolute, "/" REVIEW_REPO "/"))
        return NULL;
    const char *path = absolute + strlen("/" REVIEW_REPO "/");
    if (!json_object_get(paths, path) &&
        (g_str_has_prefix(path, "a/") || g_str_has_prefix(path, "b/")))
        path += 2;
    g_autoptr(GString) plain = g_string_new(path);
    if (!json_object_get(paths, path))
        g_string_replace(plain, ".untrusted", "", 0);
    return json_object_get(paths, plain->str) ? g_strdup(plain->str) : NULL;
}

static bool read_line(const json_t *given, const char *key, gint64 *number)
{
    const json_t *value = member_of(given, key);
    double exact = json_number_value(value);
    *number = exact >= 1 && exact <= G_MAXINT32 ? (gint64)exact : 0;
    return !value || json_is_null(value) ||
           (json_is_integer(value) && json_integer_value(value) == 0) ||
           (*number > 0 && (double)*number >= exact);
}

static bool read_severity(Span word, unsigned *severity)
{
    for (*severity = 0; *severity < G_N_ELEMENTS(severities); ++*severity)
        if (span_is_caseless(word, severities[*severity]))
            return true;
    return false;
}

static char *clean(const Reader *reader, const json_t *given, const char *key)
{
    return g_string_free(markdown_clean(reader->rules, text_of(given, key)), FALSE);
}

/* A suggestion is committed with one click, so it is dropped if cleaning would change it. */
static char *read_suggestion(const Reader *reader, const json_t *given)
{
    Span text = text_of(given, "suggestion");
    if (text.len == 0 || text.len > SUGGESTION_BYTES_MAX || memchr(text.data, '\0', text.len))
        return NULL;
    g_autoptr(GString) written = g_string_new(text.data);
    g_string_replace(written, "\r\n", "\n", 0);
    g_autofree char *cleaned = clean(reader, given, "suggestion");
    return g_str_equal(cleaned, written->str) ? g_steal_pointer(&cleaned) : NULL;
}

static bool has_texts(const json_t *given)
{
    static const char *const keys[] = {"path",  "severity", "category",
                                       "title", "body",     "suggestion"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *value = member_of(given, keys[i]);
        if (value && !json_is_null(value) && !json_is_string(value))
            return false;
    }
    return true;
}

static const char *find_fault(const json_t *given, const char *name, Finding *finding)
{
    if (!json_is_object(given) || !has_texts(given))
        return "it is not a JSON object, or one of its text fields is not a string";
    if (!name)
        return text_of(given, "path").len ? "its path is not in the diff" : "it has no path";
    if (!read_severity(text_of(given, "severity"), &finding->severity))
        return "its severity is none of info, low, medium, high and critical";
    if (!read_line(given, "line", &finding->line) ||
        !read_line(given, "start_line", &finding->start_line) ||
        finding->start_line > finding->line)
        return "its line or start_line is not a line number, or they are in the wrong order";
    return NULL;
}

static Finding *read_finding(const Reader *reader, const json_t *given, const char **fault)
{
    g_autoptr(Finding) finding = g_new0(Finding, 1);
    g_autofree char *name = normalise(reader, text_of(given, "path"));
    if ((*fault = find_fault(given, name, finding)))
        return NULL;
    finding->path = json_get_string(json_object_get(reader->paths, name), "path");
    if (!g_str_equal(name, finding->path)) /* its lines would be those from before the rename */
        finding->line = 0;
    if (finding->start_line >= finding->line)
        finding->start_line = 0;
    finding->category =
        markdown_clean_line(reader->rules, text_of(given, "category"), CATEGORY_BYTES_MAX);
    finding->title =
        markdown_clean_line(reader->rules, text_of(given, "title"), MARKDOWN_TITLE_MAX);
    finding->body = g_strchomp(clean(reader, given, "body"));
    finding->suggestion = read_suggestion(reader, given);
    finding->anchored = patch_shows(reader->patch, finding->path,
                                    finding->start_line ?: finding->line, finding->line);
    *fault = "it has no title and no body";
    return *finding->title || *finding->body ? g_steal_pointer(&finding) : NULL;
}

static int by_place(const void *a, const void *b)
{
    const Finding *first = *(Finding *const *)a, *second = *(Finding *const *)b;
    return strcmp(first->path, second->path)
               ?: (first->line > second->line) - (first->line < second->line);
}

static int by_severity(const void *a, const void *b)
{
    return (int)(*(Finding *const *)b)->severity - (int)(*(Finding *const *)a)->severity;
}

/* The fingerprint hashes the text of the line and not its number, so it survives edits elsewhere.
 * The same finding on an identical line further down gets another fingerprint. Returns false if
 * exactly this finding was given for this line already. */
static bool set_fingerprint(const Reader *reader, Finding *finding, json_t *earlier)
{
    g_autofree char *code =
        g_strstrip(span_dup(patch_line(reader->patch, finding->path, finding->line)));
    g_autofree char *words =
        g_strjoin("\n", finding->category, *finding->title ? finding->title : finding->body, NULL);
    g_autofree char *folded = g_utf8_casefold(words, -1);
    g_autofree char *text = g_strjoin("\n", finding->path, code, folded, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    if (!json_object_get(earlier, hash))
        json_object_set_new(earlier, hash, json_object());
    json_t *said = json_object_get(earlier, hash);
    json_int_t count = (json_int_t)json_object_size(said);
    g_autofree char *here =
        g_strdup_printf("%" G_GINT64_FORMAT " %s", finding->line, finding->body);
    if (json_object_get(said, here))
        return false;
    json_object_set_new(said, here, json_true());
    g_autofree char *counted = g_strdup_printf("%s %lld", hash, count);
    g_autofree char *whole = g_compute_checksum_for_string(G_CHECKSUM_SHA256, counted, -1);
    g_strlcpy(finding->fingerprint, whole, sizeof finding->fingerprint);
    return true;
}

static json_t *list_posted(const json_t *marks)
{
    json_t *posted = json_object();
    for (size_t i = 0; i < json_array_size(marks); i++) {
        g_auto(GStrv) words =
            g_strsplit_set(json_string_value(json_array_get(marks, i)) ?: "", " ()", -1);
        for (char **word = words; *word; word++)
            json_object_set_new(posted, *word, json_true());
    }
    return posted;
}

static void filter_findings(const Reader *reader, const json_t *request, GPtrArray *valid,
                            Findings *findings)
{
    g_autoptr(json_t) earlier = json_object(),
                      posted = list_posted(json_object_get(request, "marks"));
    unsigned least = 0;
    read_severity(text_of(request, "min_severity"), &least);
    /* GLib's sort keeps the order of equals, so of two on one line the more severe stays. */
    g_ptr_array_sort(valid, by_severity);
    g_ptr_array_sort(valid, by_place);
    for (guint i = 0; i < valid->len; i++) {
        g_autoptr(Finding) finding = valid->pdata[i];
        if (!set_fingerprint(reader, finding, earlier) ||
            json_object_get(posted, finding->fingerprint))
            findings->repeated++;
        else if (finding->severity < least)
            findings->minor++;
        else
            g_ptr_array_add(findings->list, g_steal_pointer(&finding));
    }
    g_ptr_array_sort(findings->list, by_severity);
    guint most = (guint)json_get_integer(request, "max_findings");
    findings->excess = findings->list->len - MIN(findings->list->len, most);
    g_ptr_array_set_size(findings->list, (gint)(findings->list->len - findings->excess));
}

Findings *findings_read(const json_t *request, const Patch *patch, const MarkdownRules *rules,
                        Span result, GError **error)
{
    g_autoptr(json_t) review = unwrap(json_get_string(request, "member"), result, error);
    const json_t *given = member_of(review, "findings");
    if (review && !json_is_array(given))
        error_set(error, "the findings must be a JSON object with a list called \"findings\"");
    if (!json_is_array(given))
        return NULL;
    g_autoptr(json_t) paths = index_paths(json_object_get(request, "files"));
    Reader reader = {patch, rules, json_get_string(request, "root"), paths};
    Findings *findings = g_new(Findings, 1);
    *findings = (Findings){g_strchomp(clean(&reader, review, "summary")),
                           g_ptr_array_new_with_free_func(finding_free), json_array()};
    g_autoptr(GPtrArray) valid = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(given); i++) {
        const char *fault = NULL;
        Finding *finding = read_finding(&reader, json_array_get(given, i), &fault);
        if (finding)
            g_ptr_array_add(valid, finding);
        else if (findings->invalid++ < REASONS_MAX)
            json_array_append_new(findings->reasons,
                                  json_sprintf("finding %zu is dropped: %s", i + 1, fault));
    }
    filter_findings(&reader, request, valid, findings);
    return findings;
}

void findings_free(Findings *findings)
{
    g_free(findings->summary);
    json_decref(findings->reasons);
    g_ptr_array_unref(findings->list);
    g_free(findings);
}
