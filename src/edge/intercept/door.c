#include "edge/intercept/door.h"

#include "edge/protocol.h"

#include <openssl/crypto.h>
#include <unistd.h>

enum {
    /* A run can provoke a 401 at will. */
    REJECTION_PAUSE_US = 60 * G_USEC_PER_SEC
};

static DoorToken *token_new(const char *value)
{
    g_autofree char *pair = g_strconcat("x-access-token:", value, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    g_autofree char *basic = g_strconcat("Basic ", encoded, NULL);
    g_autofree char *bearer = g_strconcat("Bearer ", value, NULL);
    DoorToken *token = g_new(DoorToken, 1);
    *token = (DoorToken){secret_new("", span_of(basic)), secret_new("", span_of(bearer)),
                         scrub_new(span_of(value), span_of(""))};
    return token;
}

static void replace_remotes(const Door *door, GPtrArray **remotes, const json_t *urls)
{
    g_ptr_array_unref(*remotes);
    *remotes = access_remotes_from_json(urls, door->access->github_host, NULL) ?: remote_list_new();
}

static void take_token(void *owner, json_t *message)
{
    Door *door = owner;
    const char *value = json_get_string(message, "value");
    DoorToken *token = value ? token_new(value) : NULL;
    if (token)
        g_ptr_array_add(door->tokens, token);
    door->token = token;
    g_free(door->problem);
    door->problem = g_strdup(json_get_string(message, "problem"));
    door->stale_us = json_get_integer(message, "stale") * G_USEC_PER_SEC;
    replace_remotes(door, &door->covered, json_object_get(message, "covered"));
    replace_remotes(door, &door->access->remotes, json_object_get(message, "repositories"));
    door->asking = door->rejected = false;
    for (GList *link; (link = g_queue_pop_head_link(&door->waiting));) {
        const DoorWait *wait = g_steal_pointer(&link->data);
        wait->ready(wait->owner);
    }
}

bool door_init(Proxy *proxy, json_t *settings, GError **error)
{
    Door *door = proxy->door = g_new(Door, 1);
    *door = (Door){.access = access_from_json(settings, error),
                   .tokens = g_ptr_array_new(),
                   .covered = remote_list_new()};
    if (door->access && door->access->identity != IDENTITY_NONE)
        door->forge_requests = forge_requests_new(proxy, take_token, door);
    return door->access != NULL;
}

/* The file is read each time, since emptying it is how a bearer is revoked. */
bool door_admits(const char *hash)
{
    char kept[ACCESS_HASH_BYTES];
    return lseek(EDGE_FD_BEARER, 0, SEEK_SET) == 0 &&
           read(EDGE_FD_BEARER, kept, sizeof kept) == sizeof kept &&
           CRYPTO_memcmp(kept, hash, sizeof kept) == 0;
}

bool door_is_revoked(void)
{
    return lseek(EDGE_FD_BEARER, 0, SEEK_END) != ACCESS_HASH_BYTES;
}

void door_await_token(Door *door, DoorWait *wait)
{
    if (!door->asking && !door->rejected && g_get_real_time() < door->stale_us) {
        wait->ready(wait->owner);
        return;
    }
    if (!door->asking)
        forge_requests_ask_token(door->forge_requests, door->rejected);
    door->asking = true;
    wait->waiting.data = wait;
    g_queue_push_tail_link(&door->waiting, &wait->waiting);
}

void door_cancel_wait(Door *door, DoorWait *wait)
{
    if (g_steal_pointer(&wait->waiting.data))
        g_queue_unlink(&door->waiting, &wait->waiting);
}

void door_note_rejection(Door *door, const DoorToken *token)
{
    if (token != door->token || g_get_monotonic_time() < door->heeds_rejection_us)
        return;
    door->heeds_rejection_us = g_get_monotonic_time() + REJECTION_PAUSE_US;
    door->rejected = true;
}
