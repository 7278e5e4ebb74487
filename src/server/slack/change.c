#include "server/slack/change.h"

char *slack_change_digest(Db *db, const json_t *run)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    const char *verdict = json_get_text(run, "verdict");
    g_checksum_update(sum, (const guchar *)verdict, (gssize)strlen(verdict) + 1);
    for (json_int_t part = 0;; part++) {
        json_t *rows = db_rows(db,
                               "SELECT data FROM files WHERE run = $1 AND name = 'patch' AND "
                               "version > 0 AND part = $2",
                               FIELD(run, "id"), NUMBER(part));
        if (json_array_size(rows) == 0)
            return g_strdup(g_checksum_get_string(sum));
        Span data = db_bytes(json_array_get(rows, 0), "data");
        g_checksum_update(sum, (const guchar *)data.data, (gssize)data.len);
        json_array_clear(rows); /* or the session would hold the whole patch */
    }
}
