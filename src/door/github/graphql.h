/* Executable GraphQL documents (the specification of October 2021, section 2). Input is untrusted.
 * No I/O. What is sent on is printed from the tree, so the server reads what was judged. */
#pragma once

#include "base/json.h"

enum {
    GRAPHQL_BYTES_MAX = 256 * 1024,
    GRAPHQL_NODES_MAX = 10000,
    GRAPHQL_DEPTH_MAX = 40,
    GRAPHQL_NAME_MAX = 128,
};

/* What each kind has, beyond its `name`, is beside it. */
typedef enum {
    GQL_DOCUMENT,    /* children: the operations; arguments: the fragments */
    GQL_OPERATION,   /* text: query, mutation or subscription; arguments: declarations; children */
    GQL_FRAGMENT,    /* text: the type; children */
    GQL_FIELD,       /* text: the alias or NULL; arguments; children */
    GQL_SPREAD,      /* the name is the fragment's */
    GQL_INLINE,      /* text: the type or NULL; children */
    GQL_DIRECTIVE,   /* arguments */
    GQL_DECLARATION, /* of a variable. text: its type; value: its default or NULL */
    GQL_ARGUMENT,    /* or a field of an object. value */
    GQL_VARIABLE,
    GQL_STRING, /* text: decoded */
    GQL_WORD,   /* text: a number, true, false, null or an enum value */
    GQL_LIST,   /* children */
    GQL_OBJECT, /* arguments */
} GqlKind;

/* The three arrays are of GqlNode, and never NULL. No two arguments have one name. */
typedef struct GqlNode {
    GqlKind kind;
    char *name;
    char *text;
    struct GqlNode *value;
    GPtrArray *arguments;
    GPtrArray *directives;
    GPtrArray *children;
    bool skipped; /* a field that is printed with @skip(if: true) */
} GqlNode;

GqlNode *graphql_parse(Span text, GError **error);
void graphql_free(GqlNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GqlNode, graphql_free)

/* The member of this name, or NULL. */
GqlNode *graphql_find(const GPtrArray *nodes, const char *name);

char *graphql_print(const GqlNode *document);
