/* The interface between the gate's client (client.c) and the program postern-gate. The program
 * reads one JSON object on stdin, with the fields of GateRequest, and writes {"report", "changes"}
 * on stdout. What is large or secret comes on the descriptors below. */
#pragma once

#include "base/helper.h"

enum {
    GATE_FD_PACK = HELPER_FD_FIRST, /* in: the run's untrusted pack */
    GATE_FD_CLEAN_PACK,             /* out: the pack of the objects that were judged */
    GATE_FD_SECRETS,                /* in: the values to look for; see secret_list_to_fd() */
    GATE_FD_TEXT,                   /* in: a summary or a pull request's text */
};
