/* Every request that an attempt makes to the server under its lease, except for preview tunnels:
 * reports, checkpoints, and requests for tokens. protocol.h describes the messages. Only the
 * attempt's own POSIX thread calls these functions.
 *
 * A report is sent again and again until the server answers or the lease ends. Meanwhile the run's
 * output is not read, so a run that prints more has to wait. */
#pragma once

#include "worker/attempt.h"

/* The kinds of event that a worker adds to a run's log on the server. */
typedef enum {
    REPORT_STDOUT,
    REPORT_STDERR,
    REPORT_NOTICE,  /* one message from Postern for the user */
    REPORT_NETWORK, /* the edge's decisions, as lines of JSON */
} ReportEvent;

/* Adds an event to the next report. `data` is copied, and may be any bytes. */
void report_add_event(Attempt *attempt, ReportEvent kind, Span data);

/* Appends `member` to the array named `list` in the next report. Takes ownership of `member`. */
void report_add(Attempt *attempt, const char *list, json_t *member);

/* Sends the attempt's `pending` as a report, and keeps the server's reply in `last_reply`. If the
 * server does not accept the report, kills the attempt and returns false. */
bool report_send(Attempt *attempt);

/* Stores a checkpoint on the server: `record`, and each file in the NULL-terminated `names` that is
 * in the attempt's directory and not empty. The record's new artifacts are uploaded as well.
 * Whatever was pending is sent in the report that completes the checkpoint. */
bool report_checkpoint(Attempt *attempt, const Record *record, const char *const *names,
                       GError **error);

/* Downloads the files of the order's checkpoint into the attempt's directory. The patch is left
 * out, since no step reads it. */
bool report_fetch_checkpoint(Attempt *attempt, GError **error);

/* Accepts one request for a credential on the attempt's `issuer_fd`, forwards it to the server, and
 * passes the reply back. This way a job gets tokens without ever holding the lease. The request's
 * schema is the body of /leases/{lease}/issuer in data/openapi.yaml. */
void report_relay_issuer_request(Attempt *attempt);
