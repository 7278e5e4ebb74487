#include "server/http/rates.h"

#include "http/head.h"

#include <arpa/inet.h>
#include <microhttpd.h>

enum {
    BURST_SECONDS = 5,
    ANONYMOUS_DIVISOR = 10, /* an address may fail at a token's rate divided by this */
    /* the IPv6 prefix that counts as one client, since a host may own a whole /64 */
    NETWORK_BYTES = 8,
};

static const Pace sign_ins_of_one = {6L * G_USEC_PER_SEC, 20};
/* GitHub allows an app 2,000 an hour. */
static const Pace sign_ins_of_all = {2L * G_USEC_PER_SEC, 100};

static Pace pace_of(gint64 a_second)
{
    return (Pace){G_USEC_PER_SEC / a_second, BURST_SECONDS * a_second};
}

static enum MHD_Result add_hops(void *hops, enum MHD_ValueKind kind G_GNUC_UNUSED, const char *name,
                                const char *value)
{
    if (value && g_ascii_strcasecmp(name, "X-Forwarded-For") == 0)
        for (Span rest = span_of(value), hop; http_list_take(&rest, &hop);)
            g_ptr_array_add(hops, span_dup(hop));
    return MHD_YES;
}

static char *name_of(int family, const void *address)
{
    struct in6_addr network = {0};
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)address))
        return name_of(AF_INET, (const char *)address + sizeof network - sizeof(struct in_addr));
    memcpy(&network, address, family == AF_INET ? sizeof(struct in_addr) : NETWORK_BYTES);
    return g_strdup(inet_ntop(family, &network, (char[INET6_ADDRSTRLEN]){0}, INET6_ADDRSTRLEN));
}

/* Each trusted proxy appends the address that it sees to X-Forwarded-For. Earlier entries come
 * from the client, and may be forged. */
static char *forwarded_address(const Call *call)
{
    guint proxies = (guint)call->server->limits.proxies;
    g_autoptr(GPtrArray) hops = g_ptr_array_new_with_free_func(g_free);
    MHD_get_connection_values(call->connection, MHD_HEADER_KIND, add_hops, hops);
    const char *hop = proxies > 0 && hops->len >= proxies ? hops->pdata[hops->len - proxies] : "";
    int family = strchr(hop, ':') ? AF_INET6 : AF_INET;
    struct in6_addr address;
    return inet_pton(family, hop, &address) == 1 ? name_of(family, &address) : NULL;
}

static char *peer_address(const Call *call)
{
    const struct sockaddr *peer =
        MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    return peer->sa_family == AF_INET
               ? name_of(AF_INET, &((const struct sockaddr_in *)peer)->sin_addr)
               : name_of(AF_INET6, &((const struct sockaddr_in6 *)peer)->sin6_addr);
}

static bool allow_address(const Call *call, const char *what, Pace pace)
{
    g_autofree char *address = forwarded_address(call) ?: peer_address(call),
                    *key = g_strjoin(" ", what, address, NULL);
    return throttle_take(call->server->by_address, key, pace);
}

bool rates_allow_token(const Call *call, const char *id)
{
    return throttle_take(call->server->by_id, id, pace_of(call->server->limits.rate));
}

bool rates_allow_failure(const Call *call)
{
    return allow_address(call, "failure",
                         pace_of(MAX(call->server->limits.rate / ANONYMOUS_DIVISOR, 1)));
}

bool rates_allow_sign_in(const Call *call)
{
    return allow_address(call, "sign-in", sign_ins_of_one) &&
           throttle_take(call->server->by_id, "sign-in", sign_ins_of_all);
}
