#include "gate/secrets/scan_client.h"

#include "base/fd.h"
#include "base/secret.h"
#include "base/spawn.h"

enum {
    REPORT_BYTES_MAX = 256 << 20
};

json_t *scan_ask(const ScanRequest *request, GError **error)
{
    g_autofree char *program = spawn_helper_path("postern-scan", error);
    AUTO_CLOSE int out_fd = program ? fd_from_bytes(span_of(""), error) : -1;
    AUTO_CLOSE int secrets_fd = out_fd < 0 ? -1 : secret_list_to_fd(request->secrets, error);
    if (secrets_fd < 0)
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)request->paths);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    const int fds[] = {request->in_fd, out_fd, STDERR_FILENO, [SCAN_FD_SECRETS] = secrets_fd};
    pid_t pid = spawn_start(&(Spawn){.argv = (const char *const *)argv,
                                     .cwd = request->cwd,
                                     .fds = fds,
                                     .fd_count = G_N_ELEMENTS(fds)},
                            error);
    if (pid < 0)
        return NULL;
    int status = spawn_wait(pid);
    if (status != 0) {
        error_set_exit(error, "the secret scanner", status);
        return NULL;
    }
    lseek(out_fd, 0, SEEK_SET);
    g_autoptr(GString) text = fd_read_all(out_fd, REPORT_BYTES_MAX, error);
    return text ? json_parse(span_of_string(text), error) : NULL;
}
