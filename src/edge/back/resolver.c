#include "edge/back/resolver.h"

#define CARES_NO_DEPRECATED
#include <ares.h>
#include <arpa/inet.h>
#include <fcntl.h>

#define HOSTS_VARIABLE "CARES_HOSTS"

enum {
    QUERY_TIMEOUT_MS = 2000,
    QUERY_TRIES = 3,
    LOOKUPS_MAX = 1024, /* c-ares cannot drop one, so those that were cancelled count too */
    ADDRESSES_MAX = 32,
};

struct Resolver {
    struct event_base *base;
    ares_channel channel;
    int status;          /* of the set-up */
    GHashTable *watches; /* socket to event */
    struct event *timer;
    unsigned pending;
};

struct Lookup {
    Resolver *resolver;
    struct event *finished;
    GArray *addresses;
    const char *problem;
    LookupDone done; /* NULL once cancelled */
    void *owner;
};

static void arm_timer(Resolver *resolver)
{
    struct timeval delay;
    if (ares_timeout(resolver->channel, NULL, &delay))
        evtimer_add(resolver->timer, &delay);
}

static void on_event(evutil_socket_t fd, short what, void *data)
{
    Resolver *resolver = data;
    ares_process_fd(resolver->channel, what & EV_READ ? fd : ARES_SOCKET_BAD,
                    what & EV_WRITE ? fd : ARES_SOCKET_BAD);
    arm_timer(resolver);
}

static void on_socket_state(void *data, ares_socket_t fd, int readable, int writable)
{
    Resolver *resolver = data;
    g_hash_table_remove(resolver->watches, GINT_TO_POINTER(fd));
    if (!readable && !writable)
        return;
    short what = (short)(EV_PERSIST | (readable ? EV_READ : 0) | (writable ? EV_WRITE : 0));
    struct event *watch = event_new(resolver->base, fd, what, on_event, resolver);
    event_add(watch, NULL);
    g_hash_table_insert(resolver->watches, GINT_TO_POINTER(fd), watch);
}

/* A Landlock rule holds for a file and not for its name, so a hosts file that is replaced later
 * cannot be opened. The present one is kept open for the life of the process. */
static void keep_hosts_file(void)
{
    int fd = g_getenv(HOSTS_VARIABLE) ? -1 : open("/etc/hosts", O_RDONLY | O_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    if (fd >= 0)
        g_setenv(HOSTS_VARIABLE, path, TRUE);
}

static int set_up(Resolver *resolver, ResolverMode mode)
{
    bool exact = mode == RESOLVE_EXACT;
    /* Older releases heed only the empty list of domains, and newer ones only the flag. */
    struct ares_options options = {.flags = (exact ? ARES_FLAG_NOSEARCH : 0) | ARES_FLAG_NOALIASES,
                                   .timeout = QUERY_TIMEOUT_MS,
                                   .tries = QUERY_TRIES,
                                   .lookups = "fb",
                                   .sock_state_cb = on_socket_state,
                                   .sock_state_cb_data = resolver};
    int status = ares_library_init(ARES_LIB_INIT_ALL);
    if (status != ARES_SUCCESS)
        return status;
    return ares_init_options(&resolver->channel, &options,
                             ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES |
                                 (exact ? ARES_OPT_DOMAINS : 0) | ARES_OPT_LOOKUPS |
                                 ARES_OPT_SOCK_STATE_CB);
}

Resolver *resolver_new(struct event_base *base, ResolverMode mode)
{
    Resolver *resolver = g_new0(Resolver, 1);
    resolver->base = base;
    resolver->watches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)event_free);
    resolver->timer = evtimer_new(base, on_event, resolver);
    keep_hosts_file();
    resolver->status = set_up(resolver, mode);
    return resolver;
}

char **resolver_servers(Resolver *resolver, GError **error)
{
    struct ares_addr_node *servers = NULL;
    int status = resolver->status ?: ares_get_servers(resolver->channel, &servers);
    if (status != ARES_SUCCESS) {
        error_set(error, "%s", ares_strerror(status));
        return NULL;
    }
    g_autoptr(GStrvBuilder) addresses = g_strv_builder_new();
    char text[INET6_ADDRSTRLEN];
    for (const struct ares_addr_node *server = servers; server; server = server->next)
        g_strv_builder_add(addresses, inet_ntop(server->family, &server->addr, text, sizeof text));
    ares_free_data(servers);
    return g_strv_builder_end(addresses);
}

static void on_finished(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Lookup *lookup = data;
    if (lookup->done)
        lookup->done(lookup->owner, lookup->addresses, lookup->problem);
    lookup->resolver->pending--;
    event_free(lookup->finished);
    g_array_unref(lookup->addresses);
    g_free(lookup);
}

static void finish(Lookup *lookup, const char *problem)
{
    lookup->problem = problem;
    event_active(lookup->finished, EV_TIMEOUT, 0);
}

static void on_answer(void *data, int status, int timeouts G_GNUC_UNUSED,
                      struct ares_addrinfo *answer)
{
    Lookup *lookup = data;
    const struct ares_addrinfo_node *node = answer ? answer->nodes : NULL;
    for (; node && lookup->addresses->len < ADDRESSES_MAX; node = node->ai_next) {
        Address address = {.v6 = {0}};
        memcpy(&address, node->ai_addr, MIN(node->ai_addrlen, sizeof address));
        g_array_append_val(lookup->addresses, address);
    }
    if (answer)
        ares_freeaddrinfo(answer);
    finish(lookup, ares_strerror(status == ARES_SUCCESS ? ARES_ENODATA : status));
}

static void ask(Resolver *resolver, const char *name, Lookup *lookup)
{
    if (resolver->status != ARES_SUCCESS) {
        finish(lookup, ares_strerror(resolver->status));
        return;
    }
    /* Sorting would connect a socket to each address before it has been checked. */
    struct ares_addrinfo_hints hints = {
        .ai_flags = ARES_AI_NOSORT, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    if (g_getenv(HOSTS_VARIABLE))
        hints.ai_flags |= ARES_AI_ENVHOSTS;
    ares_getaddrinfo(resolver->channel, name, NULL, &hints, on_answer, lookup);
    arm_timer(resolver);
}

Lookup *resolver_look_up(Resolver *resolver, const char *node, LookupDone done, void *owner)
{
    Lookup *lookup = g_new(Lookup, 1);
    *lookup = (Lookup){.resolver = resolver,
                       .finished = evtimer_new(resolver->base, on_finished, lookup),
                       .addresses = g_array_new(FALSE, FALSE, sizeof(Address)),
                       .done = done,
                       .owner = owner};
    resolver->pending++;
    Address address;
    if (address_parse(node, &address)) {
        g_array_append_val(lookup->addresses, address);
        finish(lookup, NULL);
    } else if (!*node) {
        finish(lookup, "there is no name");
    } else if (resolver->pending > LOOKUPS_MAX) {
        finish(lookup, "too many lookups are under way");
    } else {
        ask(resolver, node, lookup);
    }
    return lookup;
}

Lookup *resolver_look_up_loopback(Resolver *resolver, LookupDone done, void *owner)
{
    Lookup *lookup = resolver_look_up(resolver, "127.0.0.1", done, owner);
    Address second;
    address_parse("::1", &second);
    g_array_append_val(lookup->addresses, second);
    return lookup;
}

void lookup_cancel(Lookup *lookup)
{
    lookup->done = NULL;
}
