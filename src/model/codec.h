/* Converts between a C struct and a JSON object, driven by a table with one row for each member.
 *
 * Reading a document and writing it again gives an equal document, even one from another release.
 * For that, each struct has an `extra` object. `extra` holds the members that the table does not
 * know, and it remembers which empty members (null, false, 0 or []) the document spelt out.
 * Writing leaves an empty field out, unless `extra` remembers it.
 *
 * The struct owns its fields. No I/O. */
#pragma once

#include "base/json.h"
#include "base/names.h"

/* The value of a CODEC_OPTIONAL field that is not set. */
#define CODEC_UNSET (-1)

typedef enum {
    CODEC_TEXT,     /* char *, or NULL; bytes that are not UTF-8 are replaced when written */
    CODEC_PATH,     /* char *, or NULL; any bytes, escaped as by helper_encode_path() */
    CODEC_TEXTS,    /* char **, never NULL */
    CODEC_INTEGER,  /* json_int_t */
    CODEC_OPTIONAL, /* json_int_t, or CODEC_UNSET: for a number whose zero means something */
    CODEC_FLAG,     /* bool */
    CODEC_ENUM,     /* an enum that is written by name; 0 is "not set" */
    CODEC_JSON,     /* json_t *, or NULL: another component's object or array, passed through */
    CODEC_STRUCT,   /* a struct within the struct */
    CODEC_POINTER,  /* a pointer to a struct, or NULL */
    CODEC_LIST,     /* a GPtrArray of structs, never NULL; add to it with codec_append() */
} CodecType;

/* A field's traits. The bits from CODEC_GROUP_FIRST up are free for a table to name groups of
 * fields, which codec_write_group() and codec_copy_group() then take. */
enum {
    CODEC_REQUIRED = 1 << 0, /* a document in which the member is missing or empty is refused */
    CODEC_ALWAYS = 1 << 1,   /* a new struct writes the member even when the field is empty */
    CODEC_GROUP_FIRST = 1 << 2,
};

typedef struct Codec Codec;

typedef struct {
    const char *name;
    size_t offset;
    CodecType type;
    unsigned traits;
    const Codec *inner; /* for CODEC_STRUCT, CODEC_POINTER and CODEC_LIST */
    const Names *names; /* for CODEC_ENUM */
} CodecField;

struct Codec {
    const CodecField *fields;
    size_t field_count;
    size_t size;
    size_t extra_offset;
};

/* clang-format off */
/* A row for a field whose JSON member has the same name. The rest is its type, and so on. */
#define CODEC_FIELD(Struct, field, ...) {#field, offsetof(Struct, field), __VA_ARGS__}
#define CODEC_OF(Struct, rows) {(rows), G_N_ELEMENTS(rows), sizeof(Struct), offsetof(Struct, extra)}
/* clang-format on */

/* Returns a struct whose fields are all empty. */
void *codec_new(const Codec *codec);

/* Makes a CODEC_STRUCT field, which is otherwise left out while empty, write its CODEC_ALWAYS
 * members from now on. */
void codec_spell_out(const Codec *codec, void *object);

/* `object` may be NULL. */
void codec_free(const Codec *codec, void *object);

/* Returns a new struct. Fails if a member has the wrong type or a required one is missing, and the
 * error names that member. The struct shares its CODEC_JSON values with `document`. */
void *codec_read(const Codec *codec, const json_t *document, GError **error);

/* As codec_read(), for a document that has only some members: none is required. */
void *codec_read_part(const Codec *codec, const json_t *document, GError **error);

json_t *codec_write(const Codec *codec, const void *object);

/* Writes only the fields that have one of the traits in `group`. */
json_t *codec_write_group(const Codec *codec, const void *object, unsigned group);

/* Returns a deep copy. */
void *codec_copy(const Codec *codec, const void *object);

/* Makes the fields of `to` that have one of the traits in `group` deep copies of those of `from`.
 */
void codec_copy_group(const Codec *codec, void *to, const void *from, unsigned group);

/* Adds an empty struct to a CODEC_LIST field, and returns it. The list owns the struct. */
void *codec_append(const Codec *codec, GPtrArray *list);

/* Removes and frees the structs of a CODEC_LIST field from `index` on, at most `count` of them. */
void codec_remove(const Codec *codec, GPtrArray *list, guint index, guint count);

/* Sets a text field to a copy of `text`, which may be NULL or the field's present value. */
void codec_set_text(char **field, const char *text);

/* Sets a JSON field, and takes `value`. NULL and a JSON null both empty the field. */
void codec_set_json(json_t **field, json_t *value);

/* Appends a copy of `text` to a CODEC_TEXTS field. */
void codec_add_text(char ***field, const char *text);
