/* postern-scan PATH...: confines itself, searches the paths, and writes the report on stdout. */
#include "base/fd.h"
#include "base/secret.h"
#include "gate/confine.h"
#include "gate/secrets/scan_client.h"
#include "gate/secrets/sweep.h"
#include "model/verdict.h"

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) secrets = secret_list_from_fd(SCAN_FD_SECRETS, &error);
    g_autoptr(json_t) report =
        secrets && scan_confine(&error) ? sweep_paths(argv + (argc > 0), secrets, &error) : NULL;
    if (!report)
        report = json_pack("{s:s, s:[], s:o}", "verdict", gate_verdict_name(GATE_ERROR), "findings",
                           "error", json_text(error->message));
    g_autofree char *text = json_print(report, false);
    return fd_write_all(STDOUT_FILENO, span_of(text), NULL) ? 0 : 1;
}
