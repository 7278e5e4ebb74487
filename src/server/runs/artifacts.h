/* Stores a run's artifacts (the images and videos that it made) in the database as its worker
 * uploads them, and serves them to API clients. Their contents come from the sandbox, and are
 * untrusted. */
#pragma once

#include "server/http/call.h"

/* A SQL condition on the table artifacts that selects those whose upload is complete. */
#define ARTIFACT_IS_WHOLE "received = bytes"

/* Stores one part of an artifact. `run` is the run's locked row, `part` is a ReportedArtifact of
 * openapi.yaml, and `data` is that part's decoded bytes. When the last part arrives, the
 * artifact replaces any earlier one of the same name. An artifact that is over a limit, or is no
 * image or video, is dropped with a notice in the run's events. */
void artifacts_take_part(Server *server, Db *db, json_t *run, const json_t *part, Span data);

/* Replies to `call` with the contents of `artifact`, a row of the table artifacts. If the row
 * has a "share", the id of a share link, the number of downloads at once through that link is
 * limited. Returns the handler's result. */
json_t *artifacts_send(Call *call, const json_t *artifact, GError **error);
