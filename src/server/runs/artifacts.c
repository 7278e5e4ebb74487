#include "server/runs/artifacts.h"

#include "policy/artifact.h"
#include "server/http/media.h"
#include "server/runs/events.h"
#include "worker/protocol.h"

/* Begins an artifact, if the limits allow it. The server checks them itself, because a thread
 * that has moved to another worker has artifacts which that worker does not know of. */
static void begin(Server *server, Db *db, json_t *run, const json_t *part, Span data)
{
    db_rows(db, "DELETE FROM artifacts WHERE run = $1 AND received <> bytes", FIELD(run, "id"));
    const json_t *others = db_row(db,
                                  "SELECT count(*) AS count, CAST(sum(bytes) AS BIGINT) AS bytes "
                                  "FROM artifacts WHERE run = $1 AND name <> $2",
                                  FIELD(run, "id"), FIELD(part, "name"));
    json_int_t bytes = json_get_integer(part, "bytes");
    const char *type = artifact_type(data);
    if (type && bytes <= ARTIFACT_BYTES_MAX && json_get_integer(others, "count") < ARTIFACTS_MAX &&
        json_get_integer(others, "bytes") + bytes <= ARTIFACTS_BYTES_MAX) {
        db_rows(db, "INSERT INTO artifacts VALUES ($1, $2, $3, $4, $5, 0, now_ms())",
                TEXT(server_new_id(server, db)), FIELD(run, "id"), FIELD(part, "name"), TEXT(type),
                NUMBER(bytes));
        return;
    }
    g_autofree char *text =
        g_strdup_printf("the artifact %s is not kept: a run keeps only images and videos, at most "
                        "%d of them and %d MiB in total",
                        json_get_string(part, "name"), ARTIFACTS_MAX, ARTIFACTS_BYTES_MAX >> 20);
    events_add_reported(db, run, "notice", 0, span_of(text));
}

void artifacts_take_part(Server *server, Db *db, json_t *run, const json_t *part, Span data)
{
    json_int_t offset = json_get_integer(part, "part") * WORKER_PART_BYTES;
    if (offset == 0)
        begin(server, db, run, part, data);
    const json_t *row =
        db_row(db,
               "UPDATE artifacts SET received = received + $4 WHERE run = $1 AND name = $2 AND "
               "received = $3 AND received < bytes AND received + $4 <= bytes RETURNING *",
               FIELD(run, "id"), FIELD(part, "name"), NUMBER(offset), NUMBER(data.len));
    if (!row)
        return;
    db_rows(db, "INSERT INTO artifact_parts VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            FIELD(row, "id"), FIELD(part, "part"), BYTES(data));
    if (json_get_integer(row, "received") < json_get_integer(row, "bytes"))
        return;
    db_rows(db, "DELETE FROM artifacts WHERE run = $1 AND name = $2 AND id <> $3", FIELD(run, "id"),
            FIELD(part, "name"), FIELD(row, "id"));
    events_add(db, run, "artifact", call_pick(row, "id name"));
}

enum {
    SHARE_STREAMS_MAX = 16 /* downloads at once through one link; each holds a part in memory */
};

typedef struct {
    Server *server;
    Db *db;
    char *id;
    char *share; /* or NULL */
} Source;

static bool read_part(void *data, uint64_t offset, GString *piece)
{
    Source *source = data;
    db_reset(source->db);
    Span part = db_bytes(db_row(source->db,
                                "SELECT data FROM artifact_parts WHERE artifact = $1 AND part = $2",
                                TEXT(source->id), NUMBER(offset / WORKER_PART_BYTES)),
                         "data");
    part = span_skip(part, MIN(offset % WORKER_PART_BYTES, part.len));
    return g_string_append_len(piece, part.data, (gssize)part.len)->len > 0;
}

static void source_free(void *data)
{
    Source *source = data;
    server_count_stream(source->server, source->share, -1);
    db_free(source->db);
    g_free(source->share);
    g_free(source->id);
    g_free(source);
}

json_t *artifacts_send(Call *call, const json_t *artifact, GError **error)
{
    Source *source = g_new(Source, 1);
    *source = (Source){call->server, db_new(call->server->pool),
                       g_strdup(json_get_string(artifact, "id")),
                       g_strdup(json_get_string(artifact, "share"))};
    if (server_count_stream(call->server, source->share, 1) > SHARE_STREAMS_MAX) {
        source_free(source);
        return refuse(error, 503, "this link has %d downloads under way already; try again shortly",
                      SHARE_STREAMS_MAX);
    }
    return media_send(call,
                      (Media){json_get_string(artifact, "name"), json_get_string(artifact, "type"),
                              (uint64_t)json_get_integer(artifact, "bytes"), read_part, source_free,
                              source},
                      error);
}
