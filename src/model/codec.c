#include "model/codec.h"

#include "base/helper.h"

/* The field of `object` that `row` describes, as a variable of this type. */
#define AT(type, object, row) G_STRUCT_MEMBER(type, object, (row)->offset)

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare */
#define EACH_ROW(row, codec)                      \
    const CodecField *row = (codec)->fields;      \
    row < (codec)->fields + (codec)->field_count; \
    row++
/* NOLINTEND(bugprone-macro-parentheses) */

static json_t **extra_of(const Codec *codec, const void *object)
{
    return G_STRUCT_MEMBER_P(object, codec->extra_offset);
}

/* How a document spells out an empty field. */
static json_t *blank_of(const CodecField *row)
{
    switch (row->type) {
    case CODEC_INTEGER:
        return json_integer(0);
    case CODEC_FLAG:
        return json_false();
    case CODEC_TEXTS:
    case CODEC_LIST:
        return json_array();
    default:
        return json_null();
    }
}

/* Takes `value`. */
static void keep_extra(const Codec *codec, void *object, const char *name, json_t *value)
{
    json_t **extra = extra_of(codec, object);
    *extra = *extra ?: json_object();
    json_object_set_new_nocheck(*extra, name, value);
}

static void init(const Codec *codec, void *object)
{
    for (EACH_ROW(row, codec)) {
        if (row->type == CODEC_TEXTS)
            AT(char **, object, row) = g_new0(char *, 1);
        else if (row->type == CODEC_OPTIONAL)
            AT(json_int_t, object, row) = CODEC_UNSET;
        else if (row->type == CODEC_LIST)
            AT(GPtrArray *, object, row) = g_ptr_array_new();
        else if (row->type == CODEC_STRUCT)
            init(row->inner, &AT(char, object, row));
    }
}

void codec_spell_out(const Codec *codec, void *object)
{
    for (EACH_ROW(row, codec))
        if (row->traits & CODEC_ALWAYS)
            keep_extra(codec, object, row->name, blank_of(row));
}

void *codec_new(const Codec *codec)
{
    void *object = g_malloc0(codec->size);
    init(codec, object);
    codec_spell_out(codec, object);
    return object;
}

static void clear(const Codec *codec, void *object);

static void clear_field(const CodecField *row, void *object)
{
    if (row->type == CODEC_TEXT || row->type == CODEC_PATH) {
        g_free(AT(char *, object, row));
    } else if (row->type == CODEC_TEXTS) {
        g_strfreev(AT(char **, object, row));
    } else if (row->type == CODEC_JSON) {
        json_decref(AT(json_t *, object, row));
    } else if (row->type == CODEC_STRUCT) {
        clear(row->inner, &AT(char, object, row));
    } else if (row->type == CODEC_POINTER) {
        codec_free(row->inner, AT(void *, object, row));
    } else if (row->type == CODEC_LIST) {
        codec_remove(row->inner, AT(GPtrArray *, object, row), 0, G_MAXUINT);
        g_ptr_array_unref(AT(GPtrArray *, object, row));
    }
}

static void clear(const Codec *codec, void *object)
{
    for (EACH_ROW(row, codec))
        clear_field(row, object);
    json_decref(*extra_of(codec, object));
}

void codec_free(const Codec *codec, void *object)
{
    if (object)
        clear(codec, object);
    g_free(object);
}

static bool read_into(const Codec *codec, const json_t *document, void *object, bool is_whole,
                      GError **error);

static bool read_texts(const json_t *value, char ***field)
{
    g_strfreev(*field);
    *field = json_to_strv(value);
    return json_is_array(value) && g_strv_length(*field) == json_array_size(value);
}

static bool read_list(const Codec *inner, const json_t *value, GPtrArray *list, GError **error)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        void *item = codec_read(inner, json_array_get(value, i), error);
        if (!item)
            return false;
        g_ptr_array_add(list, item);
    }
    return json_is_array(value) || fail(error, "expected a list");
}

/* `value` is not null. */
static bool read_field(const CodecField *row, json_t *value, void *object, GError **error)
{
    switch (row->type) {
    case CODEC_TEXT:
        return (AT(char *, object, row) = g_strdup(json_string_value(value))) ||
               fail(error, "expected a string");
    case CODEC_PATH:
        return (AT(char *, object, row) = helper_decode_path(value)) ||
               fail(error, "expected a path");
    case CODEC_TEXTS:
        return read_texts(value, &AT(char **, object, row)) ||
               fail(error, "expected a list of strings");
    case CODEC_INTEGER:
    case CODEC_OPTIONAL:
        AT(json_int_t, object, row) = json_integer_value(value);
        return json_is_integer(value) || fail(error, "expected a whole number");
    case CODEC_FLAG:
        AT(bool, object, row) = json_is_true(value);
        return json_is_boolean(value) || fail(error, "expected true or false");
    case CODEC_ENUM:
        return (AT(int, object, row) = MAX(names_find(row->names, json_string_value(value)), 0)) ||
               fail(error, "this release of Postern does not know that value");
    case CODEC_JSON:
        AT(json_t *, object, row) = json_incref(value);
        return json_is_object(value) || json_is_array(value) ||
               fail(error, "expected an object or a list");
    case CODEC_STRUCT:
        return read_into(row->inner, value, &AT(char, object, row), true, error);
    case CODEC_POINTER:
        return (AT(void *, object, row) = codec_read(row->inner, value, error));
    case CODEC_LIST:
        return read_list(row->inner, value, AT(GPtrArray *, object, row), error);
    }
    g_assert_not_reached();
}

/* Whether `value` reads as an empty field, which would not be written back by itself. */
static bool is_blank(const CodecField *row, const json_t *value)
{
    switch (row->type) {
    case CODEC_INTEGER:
        return json_integer_value(value) == 0;
    case CODEC_OPTIONAL:
        return json_is_null(value) || json_integer_value(value) == CODEC_UNSET;
    case CODEC_FLAG:
        return !json_is_true(value);
    case CODEC_TEXTS:
    case CODEC_LIST:
        return json_array_size(value) == 0;
    case CODEC_STRUCT:
        return json_object_size(value) == 0;
    default:
        return json_is_null(value);
    }
}

static void keep_unknown(const Codec *codec, const json_t *document, void *object)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)document, name, value) {
        bool is_known = false;
        for (EACH_ROW(row, codec))
            is_known |= g_str_equal(row->name, name);
        if (!is_known)
            keep_extra(codec, object, name, json_incref(value));
    }
}

static bool read_into(const Codec *codec, const json_t *document, void *object, bool is_whole,
                      GError **error)
{
    if (!json_is_object(document))
        return fail(error, "expected an object");
    size_t known = 0;
    for (EACH_ROW(row, codec)) {
        json_t *value = json_object_get(document, row->name);
        if (value && !json_is_null(value) && !read_field(row, value, object, error))
            return fail_prefix(error, "\"%s\": ", row->name);
        if (is_whole && row->traits & CODEC_REQUIRED && (!value || is_blank(row, value)))
            return fail(error, "\"%s\" is missing", row->name);
        known += value != NULL;
        if (value && is_blank(row, value))
            keep_extra(codec, object, row->name, json_incref(value));
        else if (value && row->traits & CODEC_ALWAYS)
            keep_extra(codec, object, row->name, blank_of(row));
    }
    if (known < json_object_size(document))
        keep_unknown(codec, document, object);
    return true;
}

static void *read_new(const Codec *codec, const json_t *document, bool is_whole, GError **error)
{
    void *object = g_malloc0(codec->size);
    init(codec, object);
    if (read_into(codec, document, object, is_whole, error))
        return object;
    codec_free(codec, object);
    return NULL;
}

void *codec_read(const Codec *codec, const json_t *document, GError **error)
{
    return read_new(codec, document, true, error);
}

void *codec_read_part(const Codec *codec, const json_t *document, GError **error)
{
    return read_new(codec, document, false, error);
}

static json_t *write_texts(char **texts)
{
    json_t *list = *texts ? json_array() : NULL;
    for (; *texts; texts++)
        json_array_append_new(list, json_text(*texts));
    return list;
}

static json_t *write_list(const Codec *inner, const GPtrArray *items)
{
    json_t *list = items->len > 0 ? json_array() : NULL;
    for (guint i = 0; i < items->len; i++)
        json_array_append_new(list, codec_write(inner, items->pdata[i]));
    return list;
}

/* NULL if the field is empty. */
static json_t *write_field(const CodecField *row, const void *object)
{
    const void *field = G_STRUCT_MEMBER_P(object, row->offset);
    switch (row->type) {
    case CODEC_TEXT:
        return *(char *const *)field ? json_text(*(char *const *)field) : NULL;
    case CODEC_PATH:
        return helper_encode_path(*(char *const *)field);
    case CODEC_TEXTS:
        return write_texts(*(char **const *)field);
    case CODEC_INTEGER:
    case CODEC_OPTIONAL:
        return *(const json_int_t *)field != (row->type == CODEC_INTEGER ? 0 : CODEC_UNSET)
                   ? json_integer(*(const json_int_t *)field)
                   : NULL;
    case CODEC_FLAG:
        return *(const bool *)field ? json_true() : NULL;
    case CODEC_ENUM:
        return *(const int *)field ? json_string(row->names->words[*(const int *)field]) : NULL;
    case CODEC_JSON:
        return json_incref(*(json_t *const *)field);
    case CODEC_STRUCT: {
        g_autoptr(json_t) inner = codec_write(row->inner, field);
        return json_object_size(inner) > 0 ? g_steal_pointer(&inner) : NULL;
    }
    case CODEC_POINTER:
        return *(void *const *)field ? codec_write(row->inner, *(void *const *)field) : NULL;
    case CODEC_LIST:
        return write_list(row->inner, *(GPtrArray *const *)field);
    }
    g_assert_not_reached();
}

/* With no `group`, every field. */
static json_t *write_fields(const Codec *codec, const void *object, unsigned group)
{
    json_t *document = json_object(), *extra = *extra_of(codec, object);
    for (EACH_ROW(row, codec)) {
        if (group && !(row->traits & group))
            continue;
        json_t *value = write_field(row, object) ?: json_copy(json_object_get(extra, row->name));
        if (value)
            json_object_set_new_nocheck(document, row->name, value);
    }
    return document;
}

json_t *codec_write(const Codec *codec, const void *object)
{
    json_t *document = write_fields(codec, object, 0);
    json_object_update_missing(document, *extra_of(codec, object));
    return document;
}

json_t *codec_write_group(const Codec *codec, const void *object, unsigned group)
{
    return write_fields(codec, object, group);
}

static void copy_into(const Codec *codec, void *to, const void *from);

/* The field of `to` holds nothing that needs freeing. */
static void copy_field(const CodecField *row, void *to, const void *from)
{
    switch (row->type) {
    case CODEC_TEXT:
    case CODEC_PATH:
        AT(char *, to, row) = g_strdup(AT(char *, from, row));
        break;
    case CODEC_TEXTS:
        AT(char **, to, row) = g_strdupv(AT(char **, from, row));
        break;
    case CODEC_INTEGER:
    case CODEC_OPTIONAL:
        AT(json_int_t, to, row) = AT(json_int_t, from, row);
        break;
    case CODEC_FLAG:
        AT(bool, to, row) = AT(bool, from, row);
        break;
    case CODEC_ENUM:
        AT(int, to, row) = AT(int, from, row);
        break;
    case CODEC_JSON:
        AT(json_t *, to, row) = json_deep_copy(AT(json_t *, from, row));
        break;
    case CODEC_STRUCT:
        copy_into(row->inner, &AT(char, to, row), &AT(char, from, row));
        break;
    case CODEC_POINTER:
        AT(void *, to, row) = codec_copy(row->inner, AT(void *, from, row));
        break;
    case CODEC_LIST:
        AT(GPtrArray *, to, row) = g_ptr_array_new();
        for (guint i = 0; i < AT(GPtrArray *, from, row)->len; i++)
            g_ptr_array_add(AT(GPtrArray *, to, row),
                            codec_copy(row->inner, AT(GPtrArray *, from, row)->pdata[i]));
        break;
    }
}

static void copy_into(const Codec *codec, void *to, const void *from)
{
    for (EACH_ROW(row, codec))
        copy_field(row, to, from);
    *extra_of(codec, to) = json_deep_copy(*extra_of(codec, from));
}

void *codec_copy(const Codec *codec, const void *object)
{
    void *copy = object ? g_malloc0(codec->size) : NULL;
    if (copy)
        copy_into(codec, copy, object);
    return copy;
}

void codec_copy_group(const Codec *codec, void *to, const void *from, unsigned group)
{
    for (EACH_ROW(row, codec)) {
        if (row->traits & group) {
            clear_field(row, to);
            copy_field(row, to, from);
        }
    }
}

void *codec_append(const Codec *codec, GPtrArray *list)
{
    void *item = codec_new(codec);
    g_ptr_array_add(list, item);
    return item;
}

void codec_remove(const Codec *codec, GPtrArray *list, guint index, guint count)
{
    count = MIN(count, list->len - index);
    for (guint i = index; i < index + count; i++)
        codec_free(codec, list->pdata[i]);
    g_ptr_array_remove_range(list, index, count);
}

void codec_set_text(char **field, const char *text)
{
    char *copy = g_strdup(text);
    g_free(*field);
    *field = copy;
}

void codec_set_json(json_t **field, json_t *value)
{
    json_decref(*field);
    *field = json_is_null(value) ? NULL : value;
}

void codec_add_text(char ***field, const char *text)
{
    guint count = g_strv_length(*field);
    *field = g_renew(char *, *field, count + 2);
    (*field)[count] = g_strdup(text);
    (*field)[count + 1] = NULL;
}
