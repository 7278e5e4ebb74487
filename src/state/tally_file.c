#include "state/tally_file.h"

#include "base/file.h"
#include "edge/network_counts.h"
#include "state/state.h"

#include <fcntl.h>

static GString *read_run_file(const char *state, const Record *record, const char *name)
{
    g_autofree char *path = state_run_path(state, record->id, name);
    return file_read(AT_FDCWD, path, TALLY_BYTES_MAX, NULL);
}

void tally_file_load(const char *state, const Record *record, Tally *tally)
{
    g_autoptr(GString) text = read_run_file(state, record, RUN_TALLY);
    if (text && tally_parse(span_of_string(text), tally))
        return;
    g_autoptr(GString) log = read_run_file(state, record, RUN_DECISIONS);
    *tally = (Tally){{.awake_ms = record->thread.awake_ms},
                     json_incref(record->usage),
                     log && log->len > 0 ? network_counts_of_lines(span_of_string(log))
                                         : json_incref(record->network)};
}

int tally_file_create(const char *state, const char *id, const Tally *tally, GError **error)
{
    g_autofree char *path = state_run_path(state, id, RUN_TALLY);
    g_autoptr(GString) text = tally_format(tally);
    if (!file_replace(path, span_of_string(text), false, error))
        return -1;
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "cannot write %s", path);
    return fd;
}
