#include "rig.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "edge/decision_log.h"
#include "edge/front/inbound.h"
#include "edge/protocol.h"
#include "edge/proxy_setup.h"
#include "edge/transport/tls.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>

enum {
    FIRST_PORT = 1000, /* the edge reaches each site at this port plus the site's number */
    HOUR_SECONDS = 60 * 60,
};

int LLVMFuzzerInitialize(int *argc, char ***argv);
int __wrap_connect(int fd, const struct sockaddr *address, socklen_t len);
int __wrap_setsockopt(int fd, int level, int name, const void *value, socklen_t len);
int __real_setsockopt(int fd, int level, int name, const void *value, socklen_t len);
void __wrap_decision_log_add(DecisionLog *log, const DecisionLogEntry *entry);
void __real_decision_log_add(DecisionLog *log, const DecisionLogEntry *entry);
void __wrap_decision_log_add_outcome(DecisionLog *log, const DecisionLogEntry *entry,
                                     bool *is_recorded);
void __real_decision_log_add_outcome(DecisionLog *log, const DecisionLogEntry *entry,
                                     bool *is_recorded);

static Proxy proxy;
static Rig rig;
static Ca *server_ca;
static SSL_CTX *client_context, *server_context;
static int approvals = -1;
static GQueue questions; /* the edge's "ask" messages */

static const unsigned char h2_and_h1[] = "\x02h2\x08http/1.1";

static uint16_t port_of(Site site)
{
    return site == SITE_PLAIN ? PORT_HTTP : PORT_HTTPS;
}

static json_t *egress_settings(GError **error)
{
    g_autoptr(Egress) egress = egress_new();
    for (Site site = 0; site < SITES; site++) {
        g_autofree char *target = g_strdup_printf("%s:%u", site_host(site), port_of(site));
        g_autofree char *mapping = g_strdup_printf("%s:127.0.0.1:%u", target, FIRST_PORT + site);
        egress_connect_to(egress, mapping, error);
        if (site == SITE_TUNNEL)
            egress_add_tunnel(egress, TUNNEL_TLS, target, "test", error);
        else if (site != SITE_BLOCKED)
            egress_allow(egress, target, NULL, "test", error);
    }
    egress_bind(egress, "KEY", PLACEHOLDER, site_host(SITE_BROKERED), error);
    return egress_to_json(egress);
}

static json_t *rule_for(Site site, const char *const *routes, GError **error)
{
    g_autoptr(Egress) egress = egress_new();
    egress_allow(egress, site_host(site), routes, "test", error);
    return egress_to_json(egress);
}

/* The servers get their certificates from the edge's own CA, which it is told to trust. */
static json_t *settings_new(const char *ca_dir, GError **error)
{
    g_autofree char *path = g_build_filename(ca_dir, EDGE_CA_CERTIFICATE, NULL);
    g_autoptr(GString) pem = file_read(AT_FDCWD, path, EDGE_PEM_BYTES_MAX, error);
    static const char *const counted[] = {"POST /{id}", "GET /{id}", NULL};
    json_t *agent = json_pack(
        "{s:o, s:o, s:i, s:i}", "metered", rule_for(SITE_BROKERED, counted, error), "unneeded",
        rule_for(SITE_BLOCKED, NULL, error), "max_requests", 0, "max_tokens", 0);
    json_t *access =
        json_pack("{s:s, s:b, s:s}", "identity", "none", "api", false, "github_host", "forge.test");
    return json_pack("{s:o, s:o, s:b, s:s, s:[{s:s, s:s}], s:o, s:o}", "egress",
                     egress_settings(error), "asks", rule_for(SITE_ASKING, NULL, error),
                     "has_approvals", true, "ca_dir", ca_dir, "upstream_cas", "path", path, "pem",
                     pem->str, "access", access, "agent", agent);
}

static int choose_protocol(SSL *tls, const unsigned char **chosen, unsigned char *len,
                           const unsigned char *offered, unsigned offered_len,
                           void *data G_GNUC_UNUSED)
{
    const Peer *server = SSL_get_app_data(tls);
    return server->wants_h2 && SSL_select_next_proto((unsigned char **)chosen, len, h2_and_h1,
                                                     sizeof h2_and_h1 - 1, offered,
                                                     offered_len) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_NOACK;
}

/* The edge's descriptors have fixed numbers, so this has to come before libFuzzer opens a file. */
static void open_descriptors(GError **error)
{
    int nowhere = open("/dev/null", O_RDWR), edge_end = -1;
    for (int fd = EDGE_FD_CHANNEL; fd < EDGE_FD_COUNT; fd++)
        dup2(nowhere, fd);
    channel_pair(&approvals, &edge_end, error);
    dup2(edge_end, EDGE_FD_APPROVALS);
    g_assert(fcntl(approvals, F_SETFL, O_NONBLOCK) == 0);
}

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    GError *error = NULL;
    static GPtrArray *secrets;
    open_descriptors(&error);
    tls_init_library();
    (void)signal(SIGPIPE, SIG_IGN);
    g_autofree char *ca_dir = g_dir_make_tmp("fuzz-edge-XXXXXX", &error);
    ca_create(ca_dir, &error);
    g_autoptr(json_t) settings = settings_new(ca_dir, &error);
    secrets = secret_list_new();
    g_ptr_array_add(secrets, secret_new("KEY", span_of(SECRET)));
    if (error || !proxy_open(&proxy, settings, &error) ||
        !proxy_configure(&proxy, settings, secrets, &error) ||
        !(server_ca = ca_open(ca_dir, &error)) || !ca_prepare(server_ca, &error) ||
        !tree_remove(AT_FDCWD, ca_dir, &error))
        g_assert_no_error(error);
    client_context = SSL_CTX_new(TLS_client_method());
    server_context = SSL_CTX_new(TLS_server_method());
    SSL_CTX_set_alpn_select_cb(server_context, choose_protocol, NULL);
    SSL_CTX_set_session_cache_mode(server_context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(server_context, 1);
    return 0;
}

void rig_connect(Peer plan)
{
    SSL *tls = plan.site == SITE_PLAIN ? NULL : SSL_new(client_context);
    if (tls) {
        SSL_set_tlsext_host_name(tls, site_host(plan.site));
        if (plan.wants_h2)
            SSL_set_alpn_protos(tls, h2_and_h1, sizeof h2_and_h1 - 1);
        SSL_set_connect_state(tls);
    }
    int edge_fd;
    g_ptr_array_add(rig.peers, peer_new(plan, tls, &edge_fd));
    inbound_serve(&proxy, wire_new(proxy.base, edge_fd), port_of(plan.site));
}

static SSL *server_tls_new(Site site)
{
    Host host;
    host_parse(span_of(site_host(site)), &host);
    EVP_PKEY *key = NULL;
    X509 *certificate = ca_certify(server_ca, &host, &key);
    SSL *tls = SSL_new(server_context);
    g_assert(SSL_use_cert_and_key(tls, certificate, key, NULL, 1));
    SSL_set_accept_state(tls);
    return tls;
}

/* Puts a socket to a new server in the place of the edge's own. */
int __wrap_connect(int fd, const struct sockaddr *address, socklen_t len G_GNUC_UNUSED)
{
    Peer plan = rig.next_server;
    plan.site = (Site)(ntohs(((const struct sockaddr_in *)address)->sin_port) - FIRST_PORT);
    g_assert(plan.site < SITE_BLOCKED);
    if (rig.refuses_next_connection) {
        rig.refuses_next_connection = false;
        rig_excuse(plan.site);
        errno = ECONNREFUSED;
        return -1;
    }
    AUTO_CLOSE int edge_fd = -1;
    Peer *server =
        peer_new(plan, plan.site == SITE_PLAIN ? NULL : server_tls_new(plan.site), &edge_fd);
    if (server->tls)
        SSL_set_app_data(server->tls, server);
    server->edge_fd = dup2(edge_fd, fd);
    g_ptr_array_add(rig.peers, server);
    return 0;
}

/* A Unix socket ignores the option by which the edge asks for a reset, so the peer is told. */
int __wrap_setsockopt(int fd, int level, int name, const void *value, socklen_t len)
{
    for (guint i = 0; level == SOL_SOCKET && name == SO_LINGER && i < rig.peers->len; i++) {
        Peer *peer = rig.peers->pdata[i];
        peer->was_reset |= peer->edge_fd == fd && peer_edge_is_open(peer);
    }
    return __real_setsockopt(fd, level, name, value, len);
}

/* `text` ends with a call's path. */
static Call *call_named_by(Span text)
{
    g_autofree char *copy = span_dup(text);
    guint64 id = g_ascii_strtoull(strrchr(copy, '/') + 1, NULL, 10);
    g_assert(id < rig.calls->len);
    return rig.calls->pdata[id];
}

void __wrap_decision_log_add_outcome(DecisionLog *log, const DecisionLogEntry *entry,
                                     bool *is_recorded)
{
    if (entry->target.len > 0) {
        Call *call = call_named_by(entry->target);
        g_debug("    call %u: logged: %s", call->id,
                entry->refusal ? entry->refusal->message : "allowed");
        call->is_logged = true;
        if (entry->refusal && !call->logged_failure)
            call->logged_failure = g_strdup(entry->refusal->message);
    }
    __real_decision_log_add_outcome(log, entry, is_recorded);
}

/* An HTTP/2 response that was framed whole, and then never left, is logged by its host alone. */
void __wrap_decision_log_add(DecisionLog *log, const DecisionLogEntry *entry)
{
    for (guint i = 0; i < rig.calls->len; i++) {
        Call *call = rig.calls->pdata[i];
        if (call->is_logged && !call_is_over(call) &&
            g_str_equal(entry->host, site_host(call->site)))
            call->may_be_logged_by_host |=
                entry->refusal && entry->refusal->kind == REFUSAL_CUT_OFF;
    }
    __real_decision_log_add(log, entry);
}

void rig_excuse(Site site)
{
    for (guint i = 0; i < rig.calls->len; i++) {
        Call *call = rig.calls->pdata[i];
        if (call->site == site)
            call_excuse(call);
    }
}

bool rig_decide(bool approves)
{
    g_autoptr(json_t) question = g_queue_pop_head(&questions);
    if (!question)
        return false;
    Call *call = call_named_by(span_of(json_get_string(question, "what")));
    call->is_approved = approves;
    call->is_excused |= !approves;
    g_assert(channel_send(approvals,
                          json_pack("{s:s, s:O, s:b}", "type", "decided", "serial",
                                    json_object_get(question, "serial"), "approved", approves),
                          -1, NULL));
    return true;
}

static bool take_questions(void)
{
    bool took = false;
    for (json_t *message; (message = channel_receive(approvals, NULL, NULL)); took = true) {
        if (channel_message_is(message, "ask"))
            g_queue_push_tail(&questions, message);
        else
            json_decref(message);
    }
    while (rig.approves_at_once && rig_decide(true))
        took = true;
    return took;
}

bool rig_turn(void)
{
    bool moved = false;
    for (guint i = 0; i < rig.peers->len; i++) {
        Peer *peer = rig.peers->pdata[i];
        moved |= peer_step(peer);
        /* Until the edge has found out, it may give such a server any request for the site. */
        if (peer->is_server && peer->is_faulty && peer_edge_is_open(peer))
            rig_excuse(peer->site);
    }
    g_assert(event_base_loop(proxy.base, EVLOOP_NONBLOCK) >= 0 && !proxy.fatal);
    return take_questions() || moved;
}

void rig_settle(void)
{
    for (unsigned quiet_turns = 0; quiet_turns < 2;)
        quiet_turns = rig_turn() ? 0 : quiet_turns + 1;
}

static int collect_event(const struct event_base *base G_GNUC_UNUSED, const struct event *event,
                         void *events)
{
    g_ptr_array_add(events, (struct event *)event);
    return 0;
}

static GPtrArray *pending_events(void)
{
    GPtrArray *events = g_ptr_array_new();
    event_base_foreach_event(proxy.base, collect_event, events);
    return events;
}

void rig_pass_time(unsigned seconds)
{
    g_autoptr(GPtrArray) events = pending_events();
    for (guint i = 0; i < events->len; i++) {
        struct timeval due = {0};
        if (event_get_fd(events->pdata[i]) >= 0 ||
            !event_pending(events->pdata[i], EV_TIMEOUT, &due))
            continue;
        time_t left_seconds = due.tv_sec - g_get_real_time() / G_USEC_PER_SEC - seconds;
        event_add(events->pdata[i], &(struct timeval){.tv_sec = MAX(left_seconds, 0)});
    }
    rig_turn();
}

Rig *rig_begin(void)
{
    rig = (Rig){g_ptr_array_new_with_free_func((GDestroyNotify)call_free),
                g_ptr_array_new_with_free_func((GDestroyNotify)peer_free)};
    return &rig;
}

static void close_peers(void)
{
    for (guint i = 0; i < rig.peers->len; i++)
        peer_close(rig.peers->pdata[i]);
    rig_settle();
}

void rig_end(void)
{
    close_peers();
    /* The edge gives a client that has closed a moment, in case it only half closed. */
    rig_pass_time(HOUR_SECONDS);
    close_peers();
    rig_pass_time(HOUR_SECONDS);
    for (guint i = 0; i < rig.peers->len; i++)
        g_assert(!peer_edge_is_open(rig.peers->pdata[i]));
    g_autoptr(GPtrArray) events = pending_events();
    g_assert(events->len == 1); /* which waits for approvals */
    g_assert(proxy.client_streams == 0 && proxy.wide_streams == 0 && proxy.large_decoders == 0);
    g_assert(proxy.held_bytes == 0 && proxy.copied_bytes == 0);
    g_assert(proxy.idle_upstreams.length + proxy.h2_upstreams.length + proxy.dials.length == 0);
    g_queue_clear_full(&questions, (GDestroyNotify)json_decref);
    g_ptr_array_unref(rig.peers);
    g_ptr_array_unref(rig.calls);
}
