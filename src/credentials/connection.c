#include "credentials/connection.h"

#include "base/fd.h"
#include "base/file.h"
#include "policy/agents/login.h"

#include <fcntl.h>
#include <sys/file.h>

#define SCOPE "login"

enum {
    NAME_BYTES_MAX = 64,
    LOCK_WAIT_US = 60 * G_USEC_PER_SEC,
    LOCK_RETRY_US = 10 * 1000,
};

static json_t *entry_of(const char *name, GError **error)
{
    size_t len = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.");
    if (g_ascii_isalnum(*name) && !name[len] && len <= NAME_BYTES_MAX)
        return json_pack("{s:s, s:s, s:s}", "class", CLASS_MODEL, "scope", SCOPE, "name", name);
    error_set(error,
              "a connection's name must start with a letter or digit, and have at most %d letters, "
              "digits, '-', '_' and '.'",
              NAME_BYTES_MAX);
    return NULL;
}

int connection_lock(const char *state, const Meanwhile *meanwhile, GError **error)
{
    g_autofree char *dir = g_build_filename(state, "connections", NULL);
    if (!file_make_dirs(dir, error))
        return -1;
    AUTO_CLOSE int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    gint64 deadline_us = g_get_monotonic_time() + LOCK_WAIT_US;
    /* The holder may have been stopped, and flock() has no time limit of its own. */
    while (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK || g_get_monotonic_time() > deadline_us) {
            error_set_errno(error, "cannot lock %s", dir);
            return -1;
        }
        if (!meanwhile_run(meanwhile)) {
            error_set(error, "the wait to lock %s was interrupted", dir);
            return -1;
        }
        g_usleep(LOCK_RETRY_US);
    }
    return take_fd(&fd);
}

static void pass_on(GError *cause, const char *name, GError **error)
{
    if (cause->code == ERROR_NOT_FOUND)
        error_set_as(ERROR_NOT_FOUND, error,
                     "there is no connection \"%s\"; `postern connection ls` lists them", name);
    else
        g_propagate_error(error, g_error_copy(cause));
}

json_t *connection_load(const Vault *vault, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) wanted = json_pack("[o]", entry_of(name, &cause));
    g_autoptr(json_t) opened = wanted ? vault_open(vault, wanted, &cause) : NULL;
    if (cause) {
        pass_on(cause, name, error);
        return NULL;
    }
    g_autoptr(json_t) connection =
        json_parse(span_of(json_get_text(json_array_get(opened, 0), "value")), NULL);
    if (!connection || json_get_integer(connection, "format") > LOGIN_FORMAT) {
        error_set(error, "the connection %s is from a later Postern; upgrade to use it", name);
        return NULL;
    }
    return g_steal_pointer(&connection);
}

bool connection_save(const Vault *vault, const json_t *connection, GError **error)
{
    g_autoptr(json_t) entries =
        json_pack("[o]", entry_of(json_get_string(connection, "name"), error));
    g_autofree char *text = json_print(connection, false);
    json_object_update_new(json_array_get(entries, 0),
                           json_pack("{s:s, s:{s:O, s:O}}", "value", text, "meta", "agent",
                                     json_object_get(connection, "agent"), "mode",
                                     json_object_get(connection, "mode")));
    explicit_bzero(text, strlen(text));
    return entries && vault_set(vault, entries, error);
}

bool connection_remove(const Vault *vault, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) entry = entry_of(name, &cause);
    if (entry)
        vault_remove(vault, entry, &cause);
    if (cause)
        pass_on(cause, name, error);
    return !cause;
}

json_t *connection_list(const Vault *vault, GError **error)
{
    g_autoptr(json_t) all = vault_list(vault, error);
    json_t *rows = all ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *entry = json_array_get(all, i), *meta = json_object_get(entry, "meta");
        if (g_str_equal(json_get_string(entry, "scope"), SCOPE))
            json_array_append_new(rows, json_pack("{s:O, s:O, s:O}", "name",
                                                  json_object_get(entry, "name"), "agent",
                                                  json_object_get(meta, "agent"), "mode",
                                                  json_object_get(meta, "mode")));
    }
    return rows;
}
