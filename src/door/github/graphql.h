/* Parses and prints GraphQL queries and mutations (the specification of October 2021, section 2).
 * query.c judges the parsed tree of a request from the sandbox. What goes on to GitHub is printed
 * from that tree, so the server reads exactly what was judged. Input is untrusted. No I/O. */
#pragma once

#include "base/json.h"

enum {
    GRAPHQL_BYTES_MAX = 256 * 1024,
    GRAPHQL_NODES_MAX = 10000,
    GRAPHQL_DEPTH_MAX = 40,
    GRAPHQL_NAME_MAX = 128,
};

/* The kinds of node. Beside each are the members of GqlNode that it uses, apart from `name`. */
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

/* A node of the tree. The three arrays are of GqlNode, and never NULL. No two members of
 * `arguments` have the same name. */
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

/* Returns a GQL_DOCUMENT, or NULL if `text` is invalid or over one of the limits above. */
GqlNode *graphql_parse(Span text, GError **error);
void graphql_free(GqlNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GqlNode, graphql_free)

/* The member of `nodes`, of GqlNode, that has this name; or NULL. */
GqlNode *graphql_find(const GPtrArray *nodes, const char *name);

/* Returns `document` as GraphQL text. */
char *graphql_print(const GqlNode *document);
