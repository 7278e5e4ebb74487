/* The mutations of GitHub's API that a run may have made for it: data/github-writes.json. Pure.
 *
 * A row has the "policy" name that allows it, the kind of each "input" field, the "subject" field
 * that says in which repository it acts, and the "result" that is asked for. A kind in capitals is
 * a node id, or a list of them, and lists the types that the node may have. */
#pragma once

#include "policy/forge/access.h"

enum {
    WRITE_IDS_MAX = 100,
    WRITE_ID_BYTES_MAX = 200,
};

/* A refusal by the door travels as an error of this domain. Its text names the rule. */
#define DOOR_REFUSAL (g_quark_from_static_string("postern-door-refusal"))
void door_set_refusal(GError **error, const char *rule, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define door_refuse(...) (door_set_refusal(__VA_ARGS__), error_result())

typedef struct {
    char *name;
    json_t *row;
    json_t *input; /* without the fields that were empty */
    json_t *nodes; /* each id in the input, with the types that it may have */
} Write;

/* Checks all but the nodes and the texts. `name` and `input` are untrusted. */
Write *write_new(const Access *access, const char *name, json_t *input, GError **error);
void write_free(Write *write);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Write, write_free)

/* The kind of an input field. */
const char *write_kind(const Write *write, const char *field);

/* The id of the node that it acts on. */
const char *write_subject(const Write *write);

/* The GraphQL document that makes it, given the variable "input". */
char *write_document(const Write *write);

bool write_is_node_id(const char *text);

char **writes_policy_names(void);
