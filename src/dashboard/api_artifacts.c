/* The API's routes for a local run's artifacts, which are images and videos that the run made.
 * An artifact's id is the run's id and the artifact's position in the record, as in RUN-001. */
#include "base/fd.h"
#include "dashboard/local.h"
#include "dashboard/page.h"
#include "server/http/media.h"
#include "state/artifacts.h"

#include <fcntl.h>

enum {
    PIECE_BYTES = 64 * 1024
};

static char *path_of(const Local *local, const json_t *artifact)
{
    g_autofree char *dir =
        state_run_path(local->state, json_get_string(artifact, "run"), ARTIFACTS_DIR);
    return g_build_filename(dir, json_get_string(artifact, "name"), NULL);
}

static json_t *present_all(const Local *local, const Record *record)
{
    const char *run = record->id;
    json_t *all = json_array();
    for (guint i = 0; i < record->artifacts->len; i++) {
        const RunArtifact *artifact = record->artifacts->pdata[i];
        g_autofree char *file = g_build_filename(ARTIFACTS_DIR, artifact->name, NULL);
        json_array_append_new(all, json_pack("{s:o, s:s, s:s, s:s, s:I, s:I}", "id",
                                             json_sprintf("%s-%03u", run, i + 1), "run", run,
                                             "name", artifact->name, "type", artifact->type,
                                             "bytes", artifact->bytes, "created",
                                             local_written_ms(local, run, file)));
    }
    return all;
}

static json_t *list_artifacts(Call *call, GError **error)
{
    g_autoptr(Record) record = local_find_run(call, error);
    return record ? page_of(call, db_keep(call->db, present_all(local_of(call), record)), error)
                  : NULL;
}

static bool read_piece(void *data, uint64_t offset, GString *piece)
{
    g_string_set_size(piece, PIECE_BYTES);
    ssize_t len = pread(*(int *)data, piece->str, piece->len, (off_t)offset);
    return g_string_truncate(piece, (size_t)MAX(len, 0))->len > 0;
}

static void close_source(void *data)
{
    close_fd(data);
    g_free(data);
}

static json_t *send_artifact(Call *call, const json_t *artifact, GError **error)
{
    g_autofree char *path = path_of(local_of(call), artifact);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return refuse(error, 409, "cannot open %s: %s", path, g_strerror(errno));
    return media_send(call,
                      (Media){json_get_string(artifact, "name"), json_get_string(artifact, "type"),
                              (uint64_t)json_get_integer(artifact, "bytes"), read_piece,
                              close_source, g_memdup2(&fd, sizeof fd)},
                      error);
}

static json_t *get_artifact(Call *call, GError **error)
{
    g_autoptr(Record) record = local_find_owner(call, "artifact", error);
    if (!record)
        return NULL;
    const json_t *all = db_keep(call->db, present_all(local_of(call), record));
    for (size_t i = 0; i < json_array_size(all); i++)
        if (json_member_is(json_array_get(all, i), "id", json_get_string(call->params, "artifact")))
            return send_artifact(call, json_array_get(all, i), error);
    return refuse(error, 404, "there is no such artifact");
}

const NamedHandler local_artifacts[] = {
    {"list_artifacts", list_artifacts}, {"get_artifact", get_artifact}, {NULL}};
