/* A run's tally is a file with what the run has used so far: its requests to each host, its model
 * requests and tokens, and a thread's time. The file is up to date at every moment, so it is as
 * exact for a live run, or for one whose supervisor was killed, as for one that has ended.
 *
 * Each line is a JSON object, padded with spaces so that its numbers can be overwritten in place:
 *
 *     {"awake_ms", "since_ns"}   written by the supervisor; see TallyTime
 *     {"usage"}                  written by the edge; the record's member of that name
 *     {"requests", "host", ...}  one for each entry of network_counts.h
 *
 * No overwrite crosses a disk sector, so a writer that is killed leaves the old number or the new
 * one. Each waking of a thread starts a new file from the totals of the last, and the edge appends
 * its own entries; a reader adds up those of one host. The edge is not trusted, so the reader
 * bounds and checks what it finds. */
#pragma once

#include "base/json.h"

enum {
    TALLY_BYTES_MAX = 64 << 20
};

typedef struct {
    json_int_t awake_ms; /* how long a thread's sandboxes have been up, in all */
    json_int_t since_ns; /* files that changed from then on count towards its disk limit; or 0 */
} TallyTime;

typedef struct {
    TallyTime time;
    json_t *usage;   /* NULL if the run has had no agent */
    json_t *network; /* as from network_counts_to_json(); NULL for none */
} Tally;

void tally_clear(Tally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

/* Returns the text of a new file that starts from these totals. */
GString *tally_format(const Tally *tally);

/* Fills in the zeroed *tally. False if `text` is no tally, as after a power failure. */
bool tally_parse(Span text, Tally *tally);

/* These two overwrite their line of the file `fd`. */
bool tally_write_time(int fd, TallyTime time, GError **error);
bool tally_write_usage(int fd, json_t *usage, GError **error);

/* Keeps the file's counts of requests equal to those of a NetworkCounts. */
typedef struct TallyWriter TallyWriter;

/* Borrows `fd`. A writer lasts until the edge exits. */
TallyWriter *tally_writer_new(int fd);

/* Stores the count of `entry`, which is from network_counts_add() and must outlive the writer. */
bool tally_writer_update(TallyWriter *writer, json_t *entry, GError **error);
