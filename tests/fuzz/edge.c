/* Drives the whole edge, with real TLS, between clients and servers that speak HTTP/1.1 and HTTP/2.
 *
 * The input is a script: connect, request, let out part of a body, pause, shrink a window, reset,
 * go away, let time pass. Any bytes make a valid script. At its end every pause is lifted. Then:
 *
 * - each byte that arrived is the byte that was sent there, but for a brokered secret;
 * - no body that was cut short looked whole, and no POST reached a server twice;
 * - every call that nothing disturbed was answered, and none is left hanging;
 * - every call that the edge took up and did not answer has a failure in the log;
 * - the edge holds nothing once its peers have gone.
 *
 * To see what an input does, run the program on it with G_MESSAGES_DEBUG=all.
 *
 * The git door, MCP, logins, parent proxies and name lookups are not driven. */
#include "edge/back/upload.h"
#include "edge/rig.h"
#include "fuzz.h"

enum {
    STEPS_MAX = 128,
    STEP_WEIGHTS = 32,
    CLIENTS_MAX = 4,
    CALLS_MAX = 16,
    BODY_BYTES_IN_ALL = 6 << 20,
    RESENDS_PROMISED = 4,
};

typedef struct {
    Rig *rig;
    Span rest;
    unsigned clients;
    size_t body_bytes;
    unsigned refusals;        /* that a server has made, or could yet make, of unprocessed calls */
    bool tunnel_is_disturbed; /* which of its clients that harms is not known */
} Script;

#define CHOOSE(script, ...) \
    ((const size_t[]){__VA_ARGS__})[take(script) % G_N_ELEMENTS(((const size_t[]){__VA_ARGS__}))]

/* Zero once the input is used up. */
static uint8_t take(Script *script)
{
    if (script->rest.len == 0)
        return 0;
    uint8_t byte = (uint8_t)script->rest.data[0];
    script->rest = span_skip(script->rest, 1);
    return byte;
}

/* Counts from the newest. NULL if there is none. */
static void *take_one_of(Script *script, const GPtrArray *all)
{
    uint8_t choice = take(script);
    return all->len > 0 ? all->pdata[all->len - 1 - choice % all->len] : NULL;
}

static Peer *take_peer(Script *script, bool (*fits)(const Peer *peer))
{
    g_autoptr(GPtrArray) fitting = g_ptr_array_new();
    for (guint i = 0; i < script->rig->peers->len; i++) {
        Peer *peer = script->rig->peers->pdata[i];
        if (peer->fd >= 0 && (!fits || fits(peer)))
            g_ptr_array_add(fitting, peer);
    }
    Peer *peer = take_one_of(script, fitting);
    if (peer)
        g_debug("  the %s %d of %s, in HTTP/%d; then %u", peer->is_server ? "server" : "client",
                peer->fd, site_host(peer->site), peer->session ? 2 : 1,
                script->rest.len ? (uint8_t)script->rest.data[0] : 0);
    return peer;
}

static bool speaks_h2(const Peer *peer)
{
    return peer->session != NULL;
}

static bool speaks_h1_to_edge(const Peer *peer)
{
    return peer->protocol == &protocol_h1 && peer->site != SITE_TUNNEL;
}

static bool is_h2_server(const Peer *peer)
{
    return peer->is_server && speaks_h2(peer);
}

static bool has_streams(const Peer *peer)
{
    return peer->protocol && peer->streams->len > 0;
}

static bool can_request(const Peer *peer)
{
    const Stream *last = peer->streams->len ? peer->streams->pdata[peer->streams->len - 1] : NULL;
    return !peer->is_server && !(last && (last->call->is_websocket || last->call->is_old));
}

static uint32_t take_window(Script *script)
{
    return (uint32_t)CHOOSE(script, 65535, 1 << 24, 16384, 4000);
}

static Peer take_plan(Script *script, bool is_server)
{
    uint8_t bits = take(script);
    return (Peer){.is_server = is_server,
                  .site = (Site)(bits / 8 % SITES),
                  .wants_h2 = bits & 1,
                  .stride_bytes = bits & 2 ? 3000 : 65536,
                  .window_bytes = take_window(script),
                  .calls = script->rig->calls,
                  .pipelines = !is_server && bits & 4};
}

static void connect_client(Script *script)
{
    Peer plan = take_plan(script, false);
    plan.wants_h2 &= plan.site != SITE_PLAIN;
    if (script->clients++ < CLIENTS_MAX)
        rig_connect(plan);
}

static void change_servers(Script *script)
{
    script->rig->next_server = take_plan(script, true);
}

/* Sizes lie around a TLS record, a window, the wide window and the most that is kept to resend. */
static Body take_body(Script *script, bool is_scrubbed)
{
    uint8_t bits = take(script);
    size_t size = bits == 255 ? CHOOSE(script, 2200000, 3600000, UPLOAD_COPY_BYTES_MAX - 2)
                              : CHOOSE(script, 0, 40, 1020, 4094, 16382, 65533, 131070, 300000);
    size += take(script) % 5;
    size = script->body_bytes + size > BODY_BYTES_IN_ALL ? 0 : size;
    script->body_bytes += size;
    Body body = body_new(size, take(script), is_scrubbed);
    body.has_length = bits & 1;
    body.has_trailers = !body.has_length && bits & 2;
    body.allowance = (bits & 12) == 4 ? 0 : G_MAXSIZE;
    body.piece_bytes = CHOOSE(script, 100000, 16384, 4096, 700, 1);
    body.piece_bytes = MAX(body.piece_bytes, size / 64);
    return body;
}

static void plan_request(Script *script, Call *call, bool may_be_h2)
{
    static const char *const methods[] = {"GET", "POST", "PUT", "HEAD", "POST", "GET"};
    uint8_t kind = take(script);
    call->method = methods[kind % G_N_ELEMENTS(methods)];
    call->is_websocket = !may_be_h2 && kind >= 224;
    call->is_old = !may_be_h2 && kind >= 192 && !call->is_websocket && call->site != SITE_TUNNEL;
    call->request = take_body(script, false);
    if (call->is_websocket)
        call->method = "GET";
    else if (call->method[0] != 'P')
        call->request.sent.len = call->request.expected.len = 0;
    call->request.has_length |= call->is_old || call->method[0] != 'P';
    call->request.has_length &= !call->is_websocket;
    call->request.has_trailers &= !call->request.has_length && !call->is_websocket;
}

static void plan_response(Script *script, Call *call)
{
    uint8_t bits = take(script);
    Body *response = &call->response;
    bool is_http = !call->is_websocket, is_head = g_str_equal(call->method, "HEAD");
    *response = take_body(script, call->site == SITE_BROKERED);
    call->timing = bits & 1 ? ANSWER_EARLY : ANSWER_AFTERWARDS;
    if (!is_http || ((bits & 3) == 2 && !is_head))
        call->timing = ANSWER_MEANWHILE;
    response->has_length &= call->timing != ANSWER_MEANWHILE;
    response->has_trailers &= is_http;
    call->has_interim = bits & 4;
    call->server_stops_reading = bits & 8;
    call->server_closes = is_http && (bits & 48) == 48 && call->site != SITE_TUNNEL;
    call->ends_by_close = call->server_closes && !response->has_length && bits & 64;
    if (is_http && call->site == SITE_BROKERED && bits & 128)
        call_compress_response(call);
}

static void request(Script *script)
{
    GPtrArray *calls = script->rig->calls;
    Peer *client = take_peer(script, can_request);
    if (!client || calls->len == CALLS_MAX)
        return;
    Call *call = g_new(Call, 1);
    *call = (Call){.id = calls->len, .site = client->site};
    plan_request(script, call, client->wants_h2);
    plan_response(script, call);
    call->is_excused = client->is_stale || call->site == SITE_BLOCKED;
    call->is_abandoned = client->is_faulty;
    g_debug("  call %u: %s, with %zu bytes up and %zu down", call->id, call->method,
            call->request.sent.len, call->response.sent.len);
    g_ptr_array_add(calls, call);
    peer_add_stream(client, call);
}

static void let_out(Script *script)
{
    Call *call = take_one_of(script, script->rig->calls);
    bool is_response = take(script) & 1;
    size_t bytes = CHOOSE(script, 1, 17, 1021, 4096, 16384, 65535, 200000, 5000000);
    if (!call)
        return;
    Body *body = is_response ? &call->response : &call->request;
    if (body->allowance <= body->sent.len)
        body->allowance += bytes;
}

static void toggle_pause(Script *script)
{
    Peer *peer = take_peer(script, NULL);
    uint8_t bits = take(script);
    if (!peer)
        return;
    peer->pauses_reading = bits & 1;
    peer->pauses_writing = bits & 2;
    peer->withholds_window = bits & 4;
}

static void trickle(Script *script)
{
    Peer *peer = take_peer(script, NULL);
    bool writes = take(script) & 1;
    size_t bytes = 1 + take(script) * CHOOSE(script, 1, 100);
    if (peer)
        (writes ? peer_write : peer_read)(peer, bytes);
}

static void change_window(Script *script)
{
    Peer *peer = take_peer(script, speaks_h2);
    uint32_t window = take_window(script);
    if (peer)
        peer_h2_set(peer, NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, window);
}

static void update_keys(Script *script)
{
    Peer *peer = take_peer(script, NULL);
    if (peer)
        peer_update_keys(peer);
}

/* None of these may make a call fail, within the edge's limits for sending one again. */
static void turn_away(Script *script)
{
    Peer *server = take_peer(script, is_h2_server);
    uint8_t way = take(script) % 4;
    if (!server)
        return;
    script->refusals += way == 3 ? 2 : 1;
    script->tunnel_is_disturbed |= server->site == SITE_TUNNEL;
    if (way < 2)
        peer_h2_go_away(server);
    else if (way == 2)
        server->refuses_next = true;
    else
        peer_h2_set(server, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, 1 + take(script) % 2U);
}

static void blame(Script *script, Peer *peer)
{
    peer->is_faulty = true;
    script->tunnel_is_disturbed |= peer->site == SITE_TUNNEL;
    if (peer->is_server)
        rig_excuse(peer->site);
    for (guint i = 0; !peer->is_server && i < peer->streams->len; i++) {
        Call *call = ((Stream *)peer->streams->pdata[i])->call;
        call->is_abandoned |= !call_is_over(call);
        call_excuse(call);
    }
}

static void allow_short_ends(const Peer *server)
{
    for (guint i = 0; i < server->streams->len; i++) {
        Call *call = ((Stream *)server->streams->pdata[i])->call;
        call->may_end_short |= (call->ends_by_close || call->is_websocket) && !speaks_h2(server);
    }
}

static void break_connection(Script *script)
{
    static void (*const ways[])(Peer *) = {peer_reset, peer_garble, peer_close, peer_shut};
    Peer *peer = take_peer(script, NULL);
    void (*way)(Peer *) = ways[take(script) % G_N_ELEMENTS(ways)];
    if (!peer)
        return;
    blame(script, peer);
    if (peer->is_server && (way == peer_close || way == peer_shut))
        allow_short_ends(peer);
    way(peer);
}

/* In HTTP/2 this must leave the connection's other calls alone. */
static void cancel_call(Script *script)
{
    Peer *peer = take_peer(script, has_streams);
    Stream *stream = peer ? take_one_of(script, peer->streams) : NULL;
    if (!stream || stream->is_closed)
        return;
    if (!speaks_h2(peer))
        blame(script, peer);
    call_excuse(stream->call);
    stream->call->is_abandoned |= !peer->is_server;
    peer->protocol->cancel(peer, stream);
}

/* Not a frame that carries a body or says what was processed, since the edge would be right to
 * believe it. */
static void inject_frame(Script *script)
{
    Peer *peer = take_peer(script, speaks_h2);
    uint8_t type =
        (uint8_t)CHOOSE(script, NGHTTP2_PING, NGHTTP2_WINDOW_UPDATE, NGHTTP2_SETTINGS,
                        NGHTTP2_PRIORITY, NGHTTP2_CONTINUATION, NGHTTP2_PUSH_PROMISE, 99);
    uint8_t flags = take(script), stream_id = take(script) % 8;
    char payload[8];
    size_t len = CHOOSE(script, 0, 4, 5, 6, 8);
    for (size_t i = 0; i < len; i++)
        payload[i] = (char)take(script);
    if (!peer)
        return;
    blame(script, peer);
    peer_h2_inject(peer, type, flags, stream_id, (Span){payload, len});
}

static void babble(Script *script)
{
    static const char *const texts[] = {"\x01 no\r\n\r\n", "GET / HTTP/1.1\r\nno colon\r\n\r\n",
                                        "HTTP/1.1 200 OK\r\nContent-Length: x\r\n\r\n", "\x01"};
    Peer *peer = take_peer(script, speaks_h1_to_edge);
    const char *text = texts[take(script) % G_N_ELEMENTS(texts)];
    if (!peer)
        return;
    blame(script, peer);
    peer_h1_babble(peer, span_of(text));
}

static void refuse_connection(Script *script)
{
    script->rig->refuses_next_connection = script->tunnel_is_disturbed = true;
}

static void pass_time(Script *script)
{
    script->tunnel_is_disturbed = true;
    for (Site site = 0; site < SITES; site++)
        rig_excuse(site);
    for (guint i = 0; i < script->rig->peers->len; i++)
        ((Peer *)script->rig->peers->pdata[i])->is_stale = true;
    rig_pass_time((unsigned)CHOOSE(script, 5, 25, 130, 4000));
}

static void decide(Script *script)
{
    rig_decide(take(script) % 4 > 0);
}

#define STEP(function, weight)      \
    {                               \
#function, function, weight \
    }

static void run_step(Script *script)
{
    static const struct Step {
        const char *name;
        void (*run)(Script *script);
        unsigned weight; /* out of STEP_WEIGHTS */
    } steps[] = {
        STEP(request, 7),           STEP(babble, 1),
        STEP(connect_client, 3),    STEP(change_servers, 1),
        STEP(let_out, 3),           STEP(toggle_pause, 3),
        STEP(trickle, 2),           STEP(change_window, 1),
        STEP(update_keys, 1),       STEP(turn_away, 2),
        STEP(cancel_call, 2),       STEP(break_connection, 2),
        STEP(refuse_connection, 1), STEP(inject_frame, 1),
        STEP(pass_time, 1),         STEP(decide, 1),
    };
    uint8_t byte = take(script);
    const struct Step *step = steps;
    for (unsigned left = byte % STEP_WEIGHTS; left >= step->weight; step++)
        left -= step->weight;
    g_debug("%s", step->name);
    step->run(script);
    unsigned turns = byte / STEP_WEIGHTS;
    if (turns >= 5)
        rig_settle();
    for (; turns % 5 > 0; turns--)
        rig_turn();
}

/* A peer that has misbehaved may stall the edge for good, so it goes too. */
static void lift_pauses(Script *script)
{
    Rig *rig = script->rig;
    g_debug("lift_pauses");
    rig->approves_at_once = true;
    for (guint i = 0; i < rig->calls->len; i++) {
        Call *call = rig->calls->pdata[i];
        call->request.allowance = call->response.allowance = G_MAXSIZE;
    }
    for (guint i = 0; i < rig->peers->len; i++) {
        Peer *peer = rig->peers->pdata[i];
        peer->pauses_reading = peer->pauses_writing = peer->withholds_window = false;
    }
    rig_settle();
    for (guint i = 0; i < rig->peers->len; i++)
        if (((const Peer *)rig->peers->pdata[i])->is_faulty)
            peer_reset(rig->peers->pdata[i]);
    rig_settle();
}

static void check_outcomes(const Script *script)
{
    for (guint i = 0; i < script->rig->calls->len; i++) {
        Call *call = script->rig->calls->pdata[i];
        bool can_be_resent = call->request.sent.len <= UPLOAD_COPY_BYTES_MAX;
        call->is_excused |= script->refusals > (can_be_resent ? RESENDS_PROMISED : 0);
        call->is_abandoned |= call->site == SITE_TUNNEL && script->tunnel_is_disturbed;
        call_check_outcome(call);
    }
}

void fuzz_one(Span input)
{
    Script script = {rig_begin(), input};
    change_servers(&script);
    connect_client(&script);
    for (unsigned i = 0; i < STEPS_MAX && script.rest.len > 0; i++)
        run_step(&script);
    lift_pauses(&script);
    check_outcomes(&script);
    rig_end();
}
