#include "policy/forge/github/writes.h"

#include "base/names.h"

extern const char data_github_writes[];

/* The kinds of input field that have a check of their own. Any other kind takes any string. */
typedef enum {
    FIELD_OWN_BRANCH, /* the branch that the run may push */
    FIELD_BRANCH,
    FIELD_SWITCH,
    FIELD_WORD, /* a value of a GraphQL enum */
} FieldKind;

static const char *const field_kinds[] = {[FIELD_OWN_BRANCH] = "own_branch",
                                          [FIELD_BRANCH] = "branch",
                                          [FIELD_SWITCH] = "switch",
                                          [FIELD_WORD] = "word"};

void door_set_refusal(GError **error, const char *rule, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *why = g_strdup_vprintf(format, args);
    va_end(args);
    g_set_error(error, DOOR_REFUSAL, 0, "%s (rule %s)", why, rule);
}

static json_t *load_table(void)
{
    return json_parse(span_of(data_github_writes), NULL);
}

char **writes_policy_names(void)
{
    g_autoptr(json_t) table = load_table();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *name;
    json_t *row;
    json_object_foreach (table, name, row) {
        const char *policy = json_get_string(row, "policy");
        if (!g_ptr_array_find_with_equal_func(names, policy, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)policy);
    }
    g_ptr_array_add(names, NULL);
    return g_strdupv((char **)names->pdata);
}

bool write_is_node_id(const char *text)
{
    size_t len = text ? strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+/=_-") : 0;
    return len > 0 && len <= WRITE_ID_BYTES_MAX && !text[len];
}

const char *write_kind(const Write *write, const char *field)
{
    return json_get_string(json_object_get(write->row, "input"), field);
}

/* gh sends many fields with nothing in them. */
static bool is_empty(const json_t *value)
{
    return json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0) ||
           (json_is_string(value) && json_string_length(value) == 0);
}

static bool take_ids(Write *write, const char *field, const json_t *value, GError **error)
{
    const char *types = write_kind(write, field);
    for (size_t i = 0; i < MAX(json_array_size(value), 1); i++) {
        const char *id = json_string_value(json_is_array(value) ? json_array_get(value, i) : value);
        const char *before = id ? json_get_string(write->nodes, id) : NULL;
        if (!write_is_node_id(id) || i == WRITE_IDS_MAX || (before && strcmp(before, types) != 0))
            return door_refuse(error, "input_field", "%s must hold at most %d node ids", field,
                               WRITE_IDS_MAX);
        json_object_set_new(write->nodes, id, json_string(types));
    }
    return true;
}

static bool check_field(Write *write, const Access *access, const char *field, const json_t *value,
                        GError **error)
{
    const char *kind = write_kind(write, field);
    const char *text = json_string_value(value);
    if (!kind)
        return door_refuse(error, "input_field", "%s may not have the field %.60s", write->name,
                           field);
    if (g_ascii_isupper(kind[0]))
        return take_ids(write, field, value, error);
    int known = names_find(&(Names)NAMES_OF(field_kinds), kind);
    if (known == FIELD_OWN_BRANCH)
        return g_strcmp0(text, access->branch) == 0 ||
               door_refuse(error, "bound_branch", "a pull request must be from the branch %s",
                           access->branch);
    bool fits = text != NULL;
    if (known == FIELD_SWITCH)
        fits = json_is_boolean(value);
    else if (text && known == FIELD_BRANCH)
        fits = remote_check_branch(span_of(text), NULL);
    else if (text && known == FIELD_WORD)
        fits = strlen(text) < 32 && !text[strspn(text, G_CSET_A_2_Z "_")];
    return fits || door_refuse(error, "input_field", "the field %s is not valid", field);
}

static bool check(Write *write, const Access *access, json_t *input, GError **error)
{
    const char *policy = json_get_string(write->row, "policy");
    if (!policy)
        return door_refuse(error, "unlisted_mutation",
                           "a run may not use the GraphQL mutation %.60s", write->name);
    if (access->identity != IDENTITY_WRITE)
        return door_refuse(error, "read_only", "this run may only read; start it with --push");
    if (!g_strv_contains((const char *const *)access->writes, policy))
        return door_refuse(
            error, "github.writes",
            "%s is not among the writes that github.writes allows in Postern's config", policy);
    const char *field;
    json_t *value;
    json_object_foreach (input, field, value) {
        if (is_empty(value) || g_str_equal(field, "clientMutationId"))
            continue;
        if (!check_field(write, access, field, value, error))
            return false;
        json_object_set(write->input, field, value);
    }
    return write_subject(write) || door_refuse(error, "input_field", "%s needs the input field %s",
                                               write->name, json_get_string(write->row, "subject"));
}

Write *write_new(const Access *access, const char *name, json_t *input, GError **error)
{
    g_autoptr(json_t) table = load_table();
    g_autoptr(Write) write = g_new(Write, 1);
    *write = (Write){g_strdup(name), json_incref(json_object_get(table, name)), json_object(),
                     json_object()};
    return check(write, access, input, error) ? g_steal_pointer(&write) : NULL;
}

void write_free(Write *write)
{
    g_free(write->name);
    json_decref(write->row);
    json_decref(write->input);
    json_decref(write->nodes);
    g_free(write);
}

const char *write_subject(const Write *write)
{
    return json_get_string(write->input, json_get_string(write->row, "subject"));
}

char *write_document(const Write *write)
{
    return g_strdup_printf("mutation($input:%c%sInput!){%s(input:$input){%s}}",
                           g_ascii_toupper(write->name[0]), write->name + 1, write->name,
                           json_get_string(write->row, "result"));
}
