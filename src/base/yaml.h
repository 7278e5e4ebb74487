/* The plain part of YAML, as a tree that remembers its lines. Input is untrusted. No I/O.
 *
 * Anchors, aliases, tags, duplicate keys and further documents are errors: each lets a file mean
 * something other than what its reader sees. */
#pragma once

#include "base/json.h"

enum {
    YAML_BYTES_MAX = 256 * 1024,
    YAML_DEPTH_MAX = 16,
    YAML_NODES_MAX = 20000,
};

typedef enum {
    NODE_EMPTY, /* nothing, ~ or null */
    NODE_TEXT,  /* numbers and truth values as well */
    NODE_LIST,
    NODE_MAP,
} NodeKind;

typedef struct {
    NodeKind kind;
    unsigned line; /* from 1; in a map, that of the key */
    char *key;     /* NULL unless it is in a map */
    char *text;    /* UTF-8; NULL unless it is NODE_TEXT */
    bool quoted;
    bool wraps;         /* the text is written on several lines */
    GPtrArray *members; /* of YamlNode; never NULL */
} YamlNode;

/* An error begins with "NAME:LINE: ". A file with no document gives NODE_EMPTY. */
YamlNode *yaml_read(const char *name, Span bytes, GError **error);

/* Unquoted true, false and whole numbers get their JSON types. */
json_t *yaml_to_json(const YamlNode *node);

void yaml_node_free(YamlNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlNode, yaml_node_free)
