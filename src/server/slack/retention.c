#include "server/slack/retention.h"

#include "server/runs/queue.h"

enum {
    RECEIPT_MS = 7 * 24 * 60 * 60 * 1000 /* far longer than Slack retries */
};

bool slack_expire_next(Server *server, Db *db)
{
    const json_t *left =
        db_row(db,
               "SELECT r.id FROM slack_threads t JOIN runs r ON r.id = t.run WHERE r.status = "
               "'idle' AND (SELECT time FROM events WHERE run = r.id AND seq = r.events) < "
               "now_ms() - $1 LIMIT 1",
               NUMBER(server->limits.retention_ms));
    json_t *run = left ? queue_lock(db, json_get_string(left, "id")) : NULL;
    if (queue_status_of(run) == QUEUE_IDLE)
        queue_stop(db, run, QUEUE_FINISHED,
                   "the thread was stopped, because nobody has replied for a long time");
    if (!left)
        db_rows(db, "DELETE FROM slack_receipts WHERE created < now_ms() - $1", NUMBER(RECEIPT_MS));
    return db_commit(db) && left;
}
