#include "server/runs/messages.h"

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

/* This is a single statement, because the team workspace is locked meanwhile. json_each() takes
 * apart only a list of strings in both databases, so each string holds the number and the role
 * in columns of a fixed width, and then the text. */
void messages_import(Db *db, const char *run, const json_t *messages)
{
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *message = json_array_get(messages, i);
        json_array_append_new(rows,
                              json_sprintf("%06zu%-9s%s", i + 1, json_get_string(message, "role"),
                                           json_get_string(message, "text")));
    }
    db_rows(db,
            "INSERT INTO messages SELECT $1, CAST(substr(value, 1, 6) AS BIGINT), "
            "trim(substr(value, 7, 9)), substr(value, 16), now_ms() FROM json_each($2)",
            TEXT(run), JSON(rows));
}

/* Each message is written as JSON, so that none can pose as another message or as the new one. */
char *messages_with_history(Db *db, const char *run, json_int_t past, const char *text,
                            json_int_t *left_out)
{
    const json_t *rows =
        db_rows(db,
                "SELECT role, text FROM messages WHERE run = $1 AND number <= $2 AND number IN "
                "(SELECT number FROM (SELECT number, sum(length(text)) OVER (ORDER BY number DESC) "
                "AS total FROM messages WHERE run = $1 AND number <= $2) sums "
                "WHERE total <= CAST($3 AS BIGINT)) ORDER BY number",
                TEXT(run), NUMBER(past), NUMBER(MESSAGES_HISTORY_CHARS_MAX));
    *left_out = past - (json_int_t)json_array_size(rows);
    GString *whole = g_string_new(
        "This conversation began on another machine. Its messages from there follow, one JSON "
        "object a line. Tool calls, their results, running processes and files that git ignores "
        "did not come with them, so look at the files as they are now.\n");
    if (*left_out)
        g_string_append_printf(whole, "For length, the oldest %lld of %lld are left out.\n",
                               *left_out, past);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autofree char *line = json_print(json_array_get(rows, i), false);
        g_string_append_printf(whole, "\n%s", line);
    }
    g_string_append_printf(whole, "\n\nThe user's new message:\n\n%s", text);
    return g_string_free(whole, FALSE);
}
