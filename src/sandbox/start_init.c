#include "sandbox/start_init.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/spawn.h"
#include "sandbox/confine/filter.h"
#include "sandbox/init/exec_service.h"

#include <fcntl.h>
#include <sys/syscall.h>

extern const struct sock_fprog syscalls_allowed, syscalls_allowed_nested, syscalls_excepted,
    syscalls_excepted_pinned, syscalls_excepted_nested, syscalls_excepted_nested_pinned;

static int first_terminal_fd(const SandboxSpec *spec)
{
    for (size_t i = 0; i < spec->fd_count; i++)
        if (spec->fds[i] == SANDBOX_TERMINAL)
            return (int)i;
    return -1;
}

/* A session of its own leaves the run no way to the user's terminal. */
static bool start_session(const SandboxSpec *spec, int channel, int *terminal, GError **error)
{
    if (setsid() < 0)
        return fail_errno(error, "cannot start a session");
    if (first_terminal_fd(spec) < 0)
        return true;
    AUTO_CLOSE int master = -1;
    return ((*terminal = exec_service_open_terminal(&master)) >= 0 ||
            fail_errno(error, "cannot make the sandbox's terminal")) &&
           channel_send(channel, json_pack("{s:s}", "type", "terminal"), master, error);
}

bool start_init_load_filters(Filtering filtering, bool pinned, GError **error)
{
    const struct sock_fprog *const exceptions[2][2] = {
        {&syscalls_excepted, &syscalls_excepted_pinned},
        {&syscalls_excepted_nested, &syscalls_excepted_nested_pinned}};
    bool nested = filtering == FILTER_NESTED;
    return filtering == FILTER_NONE ||
           (filter_load(exceptions[nested][pinned], error) &&
            filter_load(nested ? &syscalls_allowed_nested : &syscalls_allowed, error));
}

/* The exec also rids the sandbox of this copy of the supervisor's memory, which holds secrets. */
static bool become_init(const SandboxSpec *spec, bool pinned, int *channel, int init_fd,
                        GError **error)
{
    int terminal = -1;
    if (!start_session(spec, *channel, &terminal, error))
        return false;
    if (chdir(spec->cwd) < 0)
        return fail_errno(error, "cannot enter %s in the sandbox", spec->cwd);

    int fds[SPAWN_FDS_MAX];
    size_t count = MAX(spec->fd_count, 3);
    g_assert(count < SPAWN_FDS_MAX);
    for (size_t i = 0; i < count; i++) {
        fds[i] = i < spec->fd_count ? spec->fds[i] : -1;
        if (fds[i] == SANDBOX_TERMINAL)
            fds[i] = terminal;
    }
    /* Move the channel clear of spawn_arrange(), so that it can still report a failure half way. */
    int moved = fcntl(*channel, F_DUPFD_CLOEXEC, SPAWN_FDS_MAX);
    if (moved < 0)
        return fail_errno(error, "cannot duplicate the socket to the supervisor");
    fds[count] = *channel = moved;
    if (!spawn_arrange(fds, count + 1, &init_fd))
        return fail_errno(error, "cannot close the supervisor's descriptors");

    const char *name = spec->init ?: SANDBOX_INIT;
    g_autofree char *channel_word = g_strdup_printf("%zu", count);
    g_autofree char *terminal_word = g_strdup_printf("%d", first_terminal_fd(spec));
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, name, channel_word, terminal_word, NULL);
    g_strv_builder_addv(words, (const char **)spec->argv);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    if (!start_init_load_filters(spec->filtering, pinned, error))
        return false;
    syscall(SYS_execveat, init_fd, "", argv, spec->env, AT_EMPTY_PATH);
    return fail_errno(error, "cannot execute %s", name);
}

void start_init_exec(const SandboxSpec *spec, bool pinned, int channel, int init_fd)
{
    GError *error = NULL;
    become_init(spec, pinned, &channel, init_fd, &error);
    channel_send_error(channel, error);
    _exit(1);
}
