/* The "prepare" operation of postern-review, which computes the diff of an untrusted change and
 * writes the files that the reviewer reads. main.c calls it. */
#pragma once

#include "base/json.h"

/* Confines this process as the gate is confined, and then performs `request`. Returns the answer,
 * or NULL with an error. protocol.h describes the request and the answer. */
json_t *review_prepare(const json_t *request, GError **error);
