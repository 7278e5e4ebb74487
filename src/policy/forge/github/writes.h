/* Validates a GraphQL mutation, such as creating a pull request, that a run wants to make on
 * GitHub. The mutation comes from the sandbox and is not trusted. The edge checks it with this
 * module, and the supervisor checks it again before it sends a freshly built request. This module
 * does no I/O.
 *
 * data/github-writes.json has a row for each mutation that can be allowed. In a row:
 * - "policy" is the name by which the `github.writes` setting allows the mutation;
 * - "input" gives the kind of each input field. A kind that begins with a capital means a GraphQL
 *   node id, or a list of them, and lists the types that the node may have;
 * - "subject" is the input field whose node says in which repository the mutation acts;
 * - "result" lists the fields that GitHub is asked to return. */
#pragma once

#include "policy/forge/access.h"

enum {
    WRITE_IDS_MAX = 100,
    WRITE_ID_BYTES_MAX = 200,
};

/* The GError domain for a request that the door refuses, as opposed to one that failed.
 * door_refuse() sets such an error, with the name of the `rule` after the message, and is false. */
#define DOOR_REFUSAL (g_quark_from_static_string("postern-door-refusal"))
void door_set_refusal(GError **error, const char *rule, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define door_refuse(...) (door_set_refusal(__VA_ARGS__), error_result())

/* A mutation that has passed write_new(). */
typedef struct {
    char *name;
    json_t *row;   /* its row of the table */
    json_t *input; /* without the fields that were empty */
    json_t *nodes; /* maps each node id in the input to the types that the node may have */
} Write;

/* Checks the mutation `name` and its `input`, both untrusted, against the table and `access`.
 * Returns NULL with a DOOR_REFUSAL if it is not allowed. The caller must still check that the nodes
 * belong to the run's repositories, and that the texts hold no secret. */
Write *write_new(const Access *access, const char *name, json_t *input, GError **error);
void write_free(Write *write);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Write, write_free)

/* Returns the kind that the table gives the input `field`, or NULL if the mutation has no such
 * field. */
const char *write_kind(const Write *write, const char *field);

/* Returns the id of the node that the mutation acts on. */
const char *write_subject(const Write *write);

/* Returns the GraphQL document that performs the mutation. It takes one variable, "input". */
char *write_document(const Write *write);

/* Whether `text`, which may be NULL, has the form of a node id. */
bool write_is_node_id(const char *text);

/* Returns each name that `github.writes` accepts. The caller frees the list. */
char **writes_policy_names(void);
