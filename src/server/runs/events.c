#include "server/runs/events.h"

#define FULL "the log is full; the rest of the run's output is not kept"

enum {
    SPARE_BYTES = 16 << 20,
    ROW_BYTES = 64, /* charged for each event, so that small events count too */
};

static void store(Db *db, json_t *run, const char *type, json_int_t command, Span data,
                  size_t charge)
{
    json_object_update(run,
                       db_row(db,
                              "UPDATE runs SET events = events + 1, event_bytes = event_bytes + $2 "
                              "WHERE id = $1 RETURNING events, event_bytes",
                              FIELD(run, "id"), NUMBER(charge)));
    db_rows(db, "INSERT INTO events VALUES ($1, $2, $3, nullif($4, 0), now_ms(), $5)",
            FIELD(run, "id"), FIELD(run, "events"), TEXT(type), NUMBER(command), BYTES(data));
    db_notify(db, json_get_string(run, "id"));
}

/* Events other than output have a higher limit, so that output cannot crowd out a network
 * decision. */
void events_add_reported(Db *db, json_t *run, const char *type, json_int_t command, Span data)
{
    json_int_t limit = EVENTS_BYTES_MAX + (g_str_has_prefix(type, "std") ? 0 : SPARE_BYTES);
    if (json_get_integer(run, "event_bytes") >= limit)
        return;
    store(db, run, type, command, data, data.len + ROW_BYTES);
    if (json_get_integer(run, "event_bytes") >= limit)
        store(db, run, "notice", 0, span_of(FULL), 0);
}

void events_make_room(Db *db, json_t *run)
{
    if (json_get_integer(run, "event_bytes") < EVENTS_BYTES_MAX / 2)
        return;
    db_rows(db, "DELETE FROM events WHERE run = $1 AND type LIKE 'std%'", FIELD(run, "id"));
    db_rows(db, "UPDATE runs SET event_bytes = 0 WHERE id = $1", FIELD(run, "id"));
    store(db, run, "notice", 0, span_of("the output of earlier commands is dropped, to make room"),
          0);
}

void events_add(Db *db, json_t *run, const char *type, json_t *value)
{
    g_autofree char *text = json_print(db_keep(db, value), false);
    store(db, run, type, 0, span_of(text), 0);
}

void events_add_message(Db *db, json_t *run, const char *role, const char *text)
{
    json_t *row = db_row(
        db,
        "INSERT INTO messages VALUES ($1, (SELECT coalesce(max(number), 0) + 1 FROM messages "
        "WHERE run = $1), $2, $3, now_ms()) RETURNING number, role",
        FIELD(run, "id"), TEXT(role), TEXT(text));
    events_add(db, run, "message", json_incref(row) ?: json_object());
}
