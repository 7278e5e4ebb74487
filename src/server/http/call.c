#include "server/http/call.h"

#include <microhttpd.h>
#include <poll.h>

enum {
    PAGE_DEFAULT = 50,
    PAGE_MAX = 200,
};

static const char *look_up(const Call *call, enum MHD_ValueKind kind, const char *name)
{
    const char *value =
        call->connection ? MHD_lookup_connection_value(call->connection, kind, name) : NULL;
    return value && g_utf8_validate(value, -1, NULL) ? value : NULL;
}

const char *call_header(const Call *call, const char *name)
{
    return look_up(call, MHD_HEADER_KIND, name);
}

const char *call_query(const Call *call, const char *name)
{
    return look_up(call, MHD_GET_ARGUMENT_KIND, name);
}

typedef struct {
    const char *name;
    const char *value;
} Cookie;

static enum MHD_Result match_cookie(void *data, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                    const char *name, const char *value)
{
    Cookie *cookie = data;
    cookie->value = g_str_equal(name, cookie->name) ? value : NULL;
    return cookie->value ? MHD_NO : MHD_YES;
}

const char *call_cookie(const Call *call, const char *name)
{
    /* libmicrohttpd's own lookup ignores letter case, but older browsers protect the __Host-
     * prefix only in that exact spelling. */
    Cookie cookie = {name};
    MHD_get_connection_values(call->connection, MHD_COOKIE_KIND, match_cookie, &cookie);
    return cookie.value && g_utf8_validate(cookie.value, -1, NULL) ? cookie.value : NULL;
}

void call_add_field(Call *call, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_ptr_array_add(call->fields, g_strdup(name));
    g_ptr_array_add(call->fields, g_strdup_vprintf(format, args));
    va_end(args);
}

json_t *call_send(Call *call, const char *type, Span bytes)
{
    call->stream.type = type;
    call->sent = g_string_truncate(call->sent ?: g_string_new(NULL), 0);
    g_string_append_len(call->sent, bytes.data, (gssize)bytes.len);
    return json_object();
}

bool call_is_abandoned(const Call *call)
{
    int fd =
        MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    return poll(&(struct pollfd){fd, POLLRDHUP}, 1, 0) > 0;
}

json_int_t call_number(const Call *call)
{
    gint64 number = 0;
    g_ascii_string_to_signed(json_get_text(call->params, "number"), 10, 1, G_MAXINT64, &number,
                             NULL);
    return number;
}

json_t *call_find_project(Call *call, const char *name, GError **error)
{
    return db_row(call->db, "SELECT * FROM projects WHERE workspace = $1 AND name = $2",
                  TEXT(call->actor.team), TEXT(name))
               ?: refuse(error, 404, "there is no such project");
}

json_t *call_find_member(Call *call, const char *name, GError **error)
{
    return db_row(call->db, "SELECT * FROM members WHERE workspace = $1 AND name = $2",
                  TEXT(call->actor.team), TEXT(name))
               ?: refuse(error, 404, "there is no such member");
}

json_t *call_find_repository(Call *call, const char *name, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    json_t *row =
        db_row(call->db,
               "SELECT " REPOSITORY_COLUMNS " FROM repositories WHERE workspace = $1 AND name = $2",
               TEXT(call->actor.team), TEXT(lower));
    return row && permissions_has_repo(&call->actor.permissions, lower)
               ? row
               : refuse(error, 404,
                        "there is no such repository on this server; an admin can add it with "
                        "`repo add`");
}

bool call_read_limit(const Call *call, guint64 *limit, GError **error)
{
    const char *given = call_query(call, "limit");
    *limit = PAGE_DEFAULT;
    return !given || g_ascii_string_to_unsigned(given, 10, 1, PAGE_MAX, limit, NULL) ||
           refuse(error, 400, "the parameter \"limit\" must be a number from 1 to %d", PAGE_MAX);
}

json_t *call_query_page(Call *call, Present present, const char *sql, const DbValue *values,
                        GError **error)
{
    guint64 limit = 0;
    if (!call_read_limit(call, &limit, error))
        return NULL;
    size_t count = 0;
    while (values[count].kind != DB_END)
        count++;
    g_autofree DbValue *all = g_new0(DbValue, count + 3);
    memcpy(all, values, count * sizeof *all);
    all[count] = TEXT(call_query(call, "after") ?: "~");
    all[count + 1] = NUMBER(limit + 1);
    g_autofree char *whole =
        g_strdup_printf("%s AND id < $%zu ORDER BY id DESC LIMIT $%zu", sql, count + 1, count + 2);
    const json_t *rows = db_query(call->db, whole, all);
    json_t *items = json_array();
    for (size_t i = 0; i < MIN(json_array_size(rows), limit); i++) {
        json_array_append_new(items, present(json_array_get(rows, i)));
        actor_remove_hidden(&call->actor, json_array_get(items, i));
    }
    return json_pack("{s:o, s:s*}", "items", items, "next",
                     json_array_size(rows) > limit
                         ? json_get_string(json_array_get(rows, limit - 1), "id")
                         : NULL);
}

json_t *call_pick(const json_t *row, const char *keys)
{
    json_t *picked = json_object();
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    for (char **name = names; *name; name++)
        if (!json_is_null(json_object_get(row, *name)))
            json_object_set(picked, *name, json_object_get(row, *name));
    return picked;
}
