#include "server/messages.h"

enum {
    PAGE = 20
};

json_t *messages_page(Db *db, const char *run, const char *after)
{
    json_t *rows =
        db_rows(db,
                "SELECT number, role, text, created FROM messages WHERE run = $1 AND number > $2 "
                "ORDER BY number LIMIT $3",
                TEXT(run), NUMBER(g_ascii_strtoll(after ?: "", NULL, 10)), NUMBER(PAGE + 1));
    bool has_more = json_array_remove(rows, PAGE) == 0;
    return json_pack(
        "{s:O, s:o*}", "items", rows, "next",
        has_more ? json_sprintf("%lld", json_get_integer(json_array_get(rows, PAGE - 1), "number"))
                 : NULL);
}
