#include "server/own_worker.h"

#include "base/spawn.h"
#include "server/secrets/keyring.h"

#include <sys/wait.h>
#include <unistd.h>

bool own_worker_start(OwnWorker *worker, Server *server, GError **error)
{
    if (!worker->token) {
        worker->token = keyring_new_token("pst_");
        g_atomic_pointer_set(&server->own_worker, keyring_hash(worker->token));
        worker->http = http_listen(server, "127.0.0.1:0", false, error);
        if (worker->http && !http_start(worker->http, NULL, NULL, error))
            return false;
    }
    g_autofree char *program = worker->http ? spawn_helper_path("postern-worker", error) : NULL;
    if (!program)
        return false;
    g_autofree char *slots = g_strdup_printf("%d", worker->slots);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, program, "--server", http_url(worker->http), "--slots", slots,
                            NULL);
    if (worker->config_path)
        g_strv_builder_add_many(words, "--config", worker->config_path, NULL);
    if (worker->drain)
        g_strv_builder_add_many(words, "--drain", worker->drain, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words),
                  env = g_environ_setenv(g_get_environ(), "POSTERN_TOKEN", worker->token, TRUE);
    pid_t pid = spawn_start(&(Spawn){.argv = (const char *const *)argv,
                                     .env = (const char *const *)env,
                                     .fds = (int[]){-1, -1, STDERR_FILENO},
                                     .fd_count = 3,
                                     .own_group = true},
                            error);
    worker->pid = MAX(pid, 0);
    return pid > 0;
}

int own_worker_reap(OwnWorker *worker)
{
    siginfo_t info = {0};
    if (!worker->pid || waitid(P_PID, (id_t)worker->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
        !info.si_pid)
        return -1;
    worker->pid = 0;
    return spawn_wait(info.si_pid);
}

void own_worker_clear(OwnWorker *worker)
{
    g_clear_pointer(&worker->http, http_stop);
    g_free(worker->token);
}
