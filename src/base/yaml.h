/* Parses a plain subset of YAML, such as a config file, into a tree whose nodes know their line
 * numbers, for error messages. The input is untrusted. No I/O.
 *
 * Anchors, aliases, tags, duplicate keys and a second document are errors, because each lets a file
 * mean something other than what a person who reads it sees. */
#pragma once

#include "base/json.h"

enum {
    YAML_BYTES_MAX = 256 * 1024,
    YAML_DEPTH_MAX = 16,
    YAML_NODES_MAX = 20000,
};

typedef enum {
    NODE_EMPTY, /* nothing, ~ or null */
    NODE_TEXT,  /* any other scalar, including numbers, true and false */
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
    bool is_flow;       /* a list in [] or a map in {} */
    size_t start, end;  /* the value's place in the file, in characters after any byte order mark */
    GPtrArray *members; /* of YamlNode; never NULL */
} YamlNode;

/* Parses `bytes`. `name` is the file's name for error messages, which begin with "NAME:LINE: ". A
 * file with no document gives a node of kind NODE_EMPTY. */
YamlNode *yaml_read(const char *name, Span bytes, GError **error);

/* Converts a tree to JSON. Unquoted true, false and whole numbers get their JSON types. */
json_t *yaml_to_json(const YamlNode *node);

void yaml_node_free(YamlNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlNode, yaml_node_free)
