/* Runs during the build: checks the secret rules, and prints the definitions of rules.h. */
#include "base/file.h"
#include "base/json.h"
#include "gate/secrets/keywords.h"

#include <err.h>
#include <fcntl.h>

enum {
    KEYWORDS_MAX = 4096
};

typedef struct {
    SecretKeyword each[KEYWORDS_MAX];
    unsigned count;
} Keywords;

static void print_rule(json_t *rule, size_t index, Keywords *keywords)
{
    const char *what = NULL;
    const char *pattern = NULL;
    json_t *words = NULL;
    double entropy = 3;
    const char *check = NULL;
    int generic = 0;
    g_autoptr(GError) error = NULL;
    if (!json_take(rule, &error, "{s:s, s:o, s:s, s?F, s?s, s?b !}", "what", &what, "keywords",
                   &words, "pattern", &pattern, "entropy", &entropy, "check", &check, "generic",
                   &generic))
        errx(1, "rule %zu: %s", index + 1, error->message);

    int code;
    size_t offset;
    pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                         RULE_PATTERN_OPTIONS, &code, &offset, NULL);
    if (!compiled)
        errx(1, "%s: the pattern is wrong at offset %zu", what, offset);
    pcre2_code_free(compiled);

    if (json_array_size(words) == 0 || keywords->count + json_array_size(words) > KEYWORDS_MAX)
        errx(1, "%s: no keywords, or too many", what);
    for (size_t i = 0; i < json_array_size(words); i++) {
        const json_t *word = json_array_get(words, i);
        keywords->each[keywords->count++] =
            (SecretKeyword){.rule = (uint32_t)index,
                            .len = (uint32_t)json_string_length(word),
                            .text = json_string_value(word),
                            .caseless = g_str_has_prefix(pattern, "(?i)")};
    }
    g_autofree char *what_literal = g_strescape(what, NULL);
    g_autofree char *pattern_literal = g_strescape(pattern, NULL);
    printf("    {\"%s\", \"%s\", %g, %s%s, %d},\n", what_literal, pattern_literal, entropy,
           check ? "check_" : "NULL", check ?: "", generic);
}

static void print_database(const Keywords *keywords)
{
    g_autoptr(GError) error = NULL;
    hs_database_t *database = keywords_compile(keywords->each, keywords->count, &error);
    if (!database)
        errx(1, "%s", error->message);
    char *bytes = NULL;
    size_t len = 0;
    if (hs_serialize_database(database, &bytes, &len) != HS_SUCCESS)
        errx(1, "cannot serialise the keywords");

    printf("const unsigned char secret_database[] = {");
    for (size_t i = 0; i < len; i++)
        printf("%s%u,", i % 24 ? "" : "\n", (unsigned char)bytes[i]);
    printf("};\nconst size_t secret_database_len = %zu;\n", len);
    free(bytes);
    hs_free_database(database);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: rules-compile RULES.json");
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = file_read(AT_FDCWD, argv[1], 1 << 20, &error);
    g_autoptr(json_t) rules = text ? json_parse(span_of_string(text), &error) : NULL;
    if (!rules)
        errx(1, "%s", error->message);

    g_autofree Keywords *keywords = g_new0(Keywords, 1);
    printf("#include \"gate/secrets/checks.h\"\n#include \"gate/secrets/rules.h\"\n");
    printf("const SecretRule secret_rules[] = {\n");
    for (size_t i = 0; i < json_array_size(rules); i++)
        print_rule(json_array_get(rules, i), i, keywords);
    printf("};\nconst size_t secret_rule_count = %zu;\n", json_array_size(rules));
    printf("const SecretKeyword secret_keywords[] = {\n");
    for (unsigned i = 0; i < keywords->count; i++) {
        const SecretKeyword *keyword = &keywords->each[i];
        g_autofree char *literal = g_strescape(keyword->text, NULL);
        printf("    {%u, %u, \"%s\", %d},\n", keyword->rule, keyword->len, literal,
               keyword->caseless);
    }
    printf("};\nconst unsigned secret_keyword_count = %u;\n", keywords->count);
    print_database(keywords);
    return fflush(stdout) != 0;
}
