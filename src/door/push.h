/* The server's side of git's push protocol (gitprotocol-pack(5), gitprotocol-http(5)). The door
 * answers a `git push` from the sandbox itself, so that the gate can check the commits before any
 * reach the real remote. This module parses the ref updates that come before the pack, and writes
 * the two responses; edge/intercept/door_call.c calls it. Input is untrusted. No I/O. */
#pragma once

#include "base/json.h"

enum {
    PUSH_HEAD_BYTES_MAX = 1 << 20, /* all that comes before the pack */
    PUSH_COMMANDS_MAX = 1000,
    PUSH_REF_BYTES_MAX = 1024,
};

/* One ref update that the client asks for. */
typedef struct {
    char *old_id; /* NULL if the ref is to be created */
    char *new_id; /* NULL if the ref is to be deleted */
    char *ref;
} PushCommand;

/* The part of a push request that comes before the pack. Starts zeroed. */
typedef struct {
    GString *pending;
    size_t taken;
    GArray *commands; /* of PushCommand; empty if git is only testing its credentials */
    bool side_band;   /* the client can be sent messages to print */
} PushHead;

typedef enum {
    PUSH_INVALID,
    PUSH_NEED_MORE,
    PUSH_WHOLE,
} PushEvent;

/* Parses the next `piece` of the request body. For PUSH_WHOLE, *pack is the start of the pack, as
 * far as it has come, and borrows from `head`. */
PushEvent push_head_take(PushHead *head, Span piece, Span *pack);
void push_head_clear(PushHead *head);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PushHead, push_head_clear)

/* Whether the push updates `branch`, the one branch that the run may push, and does nothing else.
 * Otherwise sets an error in the domain DOOR_REFUSAL. */
bool push_check(const PushHead *head, const char *branch, GError **error);

/* Returns the body of the response that lists the remote's refs before a push. `refs` is {"heads":
 * {BRANCH: ID}, "haves": [ID], "sha256": BOOL}, where "haves" are further commits that git need not
 * send. */
GString *push_advertise(const json_t *refs);

/* Returns the body of the response to a push. `problem` says why it was rejected, or is NULL if it
 * was accepted. `lines` is a JSON array of strings for git to print, or NULL. */
GString *push_report(const PushHead *head, const char *problem, const json_t *lines);
