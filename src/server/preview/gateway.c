#include "server/preview/gateway.h"

#include "http/head.h"
#include "model/queue_status.h"
#include "server/auth/session.h"
#include "server/preview/fields.h"
#include "server/preview/forward.h"

#define COOKIE SESSION_COOKIE "-preview"
#define ENTERED "/.postern/entered"

enum {
    BODY_BYTES_MAX = 25 << 20,
    NOTED_MS = 10 * 1000, /* how often a preview's last use is written to the database */
};

static bool has_field(const Call *call, const char *name, const char *value)
{
    return g_strcmp0(call_header(call, name), value) == 0;
}

static bool is_navigation(const Call *call)
{
    return g_str_equal(call->method, "GET") && has_field(call, "Sec-Fetch-Dest", "document");
}

/* Previews may share a site, so SameSite does not keep one from using another's cookie. */
static bool is_from_itself(const Call *call, const char *own)
{
    const char *from = call_header(call, "Sec-Fetch-Site");
    if (has_field(call, "Sec-Fetch-Site", "same-origin"))
        return true;
    return call_header(call, "Origin") ? has_field(call, "Origin", own)
                                       : !from || is_navigation(call);
}

static json_t *redirect(Call *call, const char *origin, const char *path)
{
    call->status = 303;
    call_add_field(call, "Location", "%s%s", origin, path);
    call_add_field(call, "Referrer-Policy", "no-referrer");
    return call_send(call, NULL, span_of(""));
}

/* Exchanges a ticket for a cookie. The redirect goes by way of ENTERED, so that a browser that
 * keeps no cookies gets an error instead of an endless loop. */
static json_t *enter(Call *call, const char *preview, const char *own, GError **error)
{
    const json_t *ticket =
        pass_check(call->db, PASS_TICKET, preview, call_query(call, "ticket"), &call->actor);
    if (!ticket)
        return refuse(error, 401,
                      "this address works only once, and only for a minute; open the preview from "
                      "the dashboard again");
    const json_t *pass = pass_make(call->db, PASS_COOKIE, preview, call->actor.token,
                                   json_get_string(ticket, "path"));
    call_add_field(call, "Set-Cookie", COOKIE "=%s; Path=/; Secure; HttpOnly; SameSite=Lax",
                   json_get_text(pass, "secret"));
    return redirect(call, own, ENTERED);
}

static json_t *forward_if_allowed(Call *call, const PreviewAccess *access, GError **error)
{
    const json_t *run = json_object_get(access->pass, "run");
    /* A service worker would see the tickets of later users of this browser, and would outlast
     * the pass. */
    if (call_header(call, "Service-Worker"))
        return refuse(error, 403, "a preview may not register a service worker");
    if (fields_has_credential(span_of(call->target)))
        return refuse(error, 400,
                      "the URL contains a Postern token, which the previewed application must not "
                      "see; remove the token from the URL");
    if (queue_status_of(run) != QUEUE_RUNNING)
        return refuse(error, 503,
                      json_object_get(run, "ended")
                          ? "the thread has been stopped; start a new one"
                          : "the thread is asleep, and its processes are gone; start the "
                            "application again with `thread exec`");
    if (json_get_integer(access->pass, "now") - json_get_integer(access->pass, "used") > NOTED_MS)
        db_rows(call->db, "UPDATE previews SET used = now_ms() WHERE id = $1",
                TEXT(access->preview));
    return db_commit(call->db)
               ? forward_request(call, access, error)
               : refuse(error, 503, "the server's database failed or does not answer; try again");
}

static json_t *serve_browser(Call *call, const char *preview, GError **error)
{
    g_autofree char *own = site_preview_origin(&call->server->site, preview);
    if (g_str_has_prefix(call->target, GATEWAY_ENTRY "?"))
        return enter(call, preview, own, error);
    PreviewAccess access = {preview, PASS_COOKIE, call_cookie(call, COOKIE)};
    access.pass = pass_check(call->db, access.kind, preview, access.secret, &call->actor);
    if (g_str_equal(call->target, ENTERED))
        return access.pass ? redirect(call, own, json_get_string(access.pass, "path") ?: "/")
                           : refuse(error, 401,
                                    "the browser has not kept this preview's cookie; allow cookies "
                                    "for this site, and open the preview again");
    if (!access.pass && is_navigation(call)) {
        g_autofree char *escaped = g_uri_escape_string(call->target, "/", FALSE),
                        *page = g_strconcat("/#/previews/", preview, "?path=", escaped, NULL);
        return redirect(call, call->server->site.origin, page);
    }
    if (!access.pass)
        return refuse(error, 401, "sign in to the dashboard, and open the preview from there");
    return is_from_itself(call, own)
               ? forward_if_allowed(call, &access, error)
               : refuse(error, 403,
                        "the request came from another origin, which may not use this preview");
}

static json_t *serve_integration(Call *call, const char *preview, const char *secret,
                                 GError **error)
{
    PreviewAccess access = {preview, PASS_GATEWAY, secret,
                            pass_check(call->db, PASS_GATEWAY, preview, secret, &call->actor)};
    if (!access.pass)
        return refuse(error, 401,
                      "the gateway credential has expired, or is not for this preview; request a "
                      "new one from the API");
    return has_field(call, "Origin", json_get_string(call->actor.row, "origin") ?: "none")
               ? forward_if_allowed(call, &access, error)
               : refuse(error, 403,
                        "the gateway credential is for another origin: the request's Origin must "
                        "be the one that its token was made with");
}

/* Whether to send CORS headers. This goes by the Origin alone, because a preflight carries no
 * credential, and an integration should be able to read a refusal. */
static bool is_of_integration(const Call *call, const char *preview)
{
    return call_header(call, "Origin") &&
           db_row(call->db,
                  "SELECT 1 AS found FROM previews p JOIN runs r ON r.id = p.run JOIN members m ON "
                  "m.workspace = r.workspace "
                  "JOIN tokens t ON t.member = m.id WHERE p.id = $1 AND t.origin = $2 LIMIT 1",
                  TEXT(preview), TEXT(call_header(call, "Origin")));
}

static json_t *allow_request(Call *call, const char *method)
{
    call->status = 204;
    call_add_field(call, "Access-Control-Allow-Methods", "%s", method);
    call_add_field(call, "Access-Control-Allow-Headers", "%s",
                   call_header(call, "Access-Control-Request-Headers") ?: FIELDS_CREDENTIAL);
    call_add_field(call, "Access-Control-Max-Age", "300");
    return call_send(call, NULL, span_of(""));
}

static bool is_well_formed(const Call *call, const char *preview)
{
    const char *at = call->target;
    while (g_ascii_isgraph(*at))
        at++;
    return !*at && *call->target == '/' && http_is_token(span_of(call->method)) && *preview &&
           !preview[strspn(preview, G_CSET_a_2_z G_CSET_DIGITS)];
}

/* A refusal is text, since it is a person who reads it. */
static json_t *serve(Call *call, GError **error G_GNUC_UNUSED)
{
    g_autofree char *preview = site_preview_label(&call->server->site, call_header(call, "Host"));
    g_autofree char *secret =
        g_strdup(call_header(call, FIELDS_CREDENTIAL))
            ?: fields_find_credential(call_header(call, "Sec-WebSocket-Protocol") ?: "");
    const char *asked = g_str_equal(call->method, "OPTIONS")
                            ? call_header(call, "Access-Control-Request-Method")
                            : NULL;
    bool is_valid = is_well_formed(call, preview),
         is_known = is_valid && (secret || asked) && is_of_integration(call, preview);
    g_autoptr(GError) cause = NULL;
    json_t *reply = !is_valid
                        ? refuse(&cause, 400, "the host, method or path is not valid for a preview")
                    : asked && is_known ? allow_request(call, asked)
                    : secret            ? serve_integration(call, preview, secret, &cause)
                                        : serve_browser(call, preview, &cause);
    if (cause) {
        g_autofree char *text = g_strconcat("Postern: ", cause->message, "\n", NULL);
        call->status = refusal_status(cause);
        reply = call_send(call, "text/plain; charset=utf-8", span_of(text));
    }
    if (is_known) {
        call_add_field(call, "Access-Control-Allow-Origin", "%s", call_header(call, "Origin"));
        call_add_field(call, "Access-Control-Expose-Headers", "*");
    }
    call_add_field(call, "Cache-Control", secret || cause ? "no-store" : "private, no-cache");
    call_add_field(call, "Cross-Origin-Opener-Policy", "same-origin");
    call_add_field(call, "Origin-Agent-Cluster", "?1");
    return reply;
}

/* The route's method is GET, so that the router keeps these requests out of the audit log. */
const Route gateway_route = {
    (char *)"GET",   NULL, "preview", "public", .bytes_max = BODY_BYTES_MAX, .status = 200,
    .handler = serve};
