/* A run's images and videos, in the database. */
#pragma once

#include "server/http/call.h"

/* For a query on the table artifacts: those that have come whole. */
#define ARTIFACT_IS_WHOLE "received = bytes"

/* Takes a ReportedArtifact of openapi.yaml, with its `data` decoded, for a run that is locked. Its
 * last part puts it in the place of any of that name. What cannot be kept gets a notice. */
void artifacts_take_part(Server *server, Db *db, json_t *run, const json_t *part, Span data);

/* `artifact` is a row. If it has the id of a "share", that link may have only so many under way. */
json_t *artifacts_send(Call *call, const json_t *artifact, GError **error);
