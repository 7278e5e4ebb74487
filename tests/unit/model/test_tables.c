/* The tables of options and of the record's members agree with each other and with the manual. */
#include "base/file.h"
#include "base/yaml.h"
#include "model/record.h"
#include "model/run_options.h"

#include <fcntl.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare */
#define EACH_OPTION(option)                  \
    const RunOption *option = run_options;   \
    option < run_options + run_option_count; \
    option++
/* NOLINTEND(bugprone-macro-parentheses) */

static GString *read_source(const char *name)
{
    g_autofree char *path = g_build_filename(SOURCE_ROOT, name, NULL);
    GString *text = file_read(AT_FDCWD, path, 1 << 20, NULL);
    g_assert_nonnull(text);
    return text;
}

static json_t *read_schemas(void)
{
    g_autoptr(GString) text = read_source("data/openapi.yaml");
    g_autoptr(YamlNode) root = yaml_read("openapi.yaml", span_of_string(text), NULL);
    g_autoptr(json_t) document = yaml_to_json(root);
    return json_incref(json_object_get(json_object_get(document, "components"), "schemas"));
}

/* The schema of the member `name`, with any reference followed; for an array, that of its items. */
static const json_t *member_schema(const json_t *schemas, const json_t *schema, const char *name)
{
    const json_t *member = json_object_get(json_object_get(schema, "properties"), name);
    member = json_object_get(member, "items") ?: member;
    const char *reference = json_get_string(member, "$ref");
    return reference ? json_object_get(schemas, strrchr(reference, '/') + 1) : member;
}

static void assert_describes(const json_t *schemas, const json_t *schema, const Codec *codec)
{
    for (const CodecField *row = codec->fields; row < codec->fields + codec->field_count; row++) {
        const json_t *member = member_schema(schemas, schema, row->name);
        if (!member)
            g_error("data/openapi.yaml does not describe \"%s\"", row->name);
        if (row->inner)
            assert_describes(schemas, member, row->inner);
    }
    g_assert_cmpuint(json_object_size(json_object_get(schema, "properties")), ==,
                     codec->field_count);
}

static void test_the_record_is_described(void)
{
    g_autoptr(json_t) schemas = read_schemas();
    assert_describes(schemas, json_object_get(schemas, "Record"), &record_codec);
    g_autoptr(GString) manual = read_source("docs/commands.md");
    for (size_t i = 0; i < record_codec.field_count; i++) {
        g_autofree char *quoted = g_strdup_printf("`%s`", record_codec.fields[i].name);
        if (!strstr(manual->str, quoted))
            g_error("docs/commands.md does not explain %s", quoted);
    }
}

static void assert_in_schema(const json_t *schemas, const char *name, const RunOption *option)
{
    g_autofree char *path = run_option_describe(option, FORM_API);
    const json_t *schema = json_object_get(schemas, name);
    if (option->section)
        schema = member_schema(schemas, schema, option->section);
    /* The settings take any key of the config. */
    const char *member = option->section ? option->member : path;
    if (!schema || (member && !member_schema(schemas, schema, member)))
        g_error("%s in data/openapi.yaml lacks %s", name, path);
}

static void test_the_api_takes_what_the_client_sends(void)
{
    g_autoptr(json_t) schemas = read_schemas();
    for (EACH_OPTION(option)) {
        if (option->forms & FORM_API)
            assert_in_schema(schemas, "NewRun", option);
        if (option->forms & FORM_API && option->forms & (FORM_REMOTE_THREAD | FORM_HANDOFF))
            assert_in_schema(schemas, "NewThread", option);
    }
}

static void assert_are_flags(const char *names)
{
    g_auto(GStrv) flags = g_strsplit(names ?: "", " ", -1);
    for (char **flag = flags; *flag; flag++)
        if (!run_option_find(*flag, (RunForm)~0U))
            g_error("a rule names --%s, which is no option", *flag);
}

static void test_each_row_is_sound(void)
{
    g_autoptr(GString) manual = read_source("docs/commands.md");
    for (EACH_OPTION(option)) {
        const char *flag = run_option_flag(option);
        assert_are_flags(option->needs);
        assert_are_flags(option->excludes);
        g_assert_true(run_option_find(flag, option->forms) == option);
        g_autofree char *pattern = g_strdup_printf("`--%s[` ]", flag);
        if (option->forms & FORM_RUN && !g_regex_match_simple(pattern, manual->str, 0, 0))
            g_error("docs/commands.md does not explain --%s", flag);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tables/record", test_the_record_is_described);
    g_test_add_func("/tables/api", test_the_api_takes_what_the_client_sends);
    g_test_add_func("/tables/options", test_each_row_is_sound);
    return g_test_run();
}
