/* Writes the log of a server or a worker to stderr. Each line is one JSON object, in ASCII, with
 * "time", "event" and the caller's fields. */
#pragma once

#include "base/json.h"

/* `format` and the arguments after it are those of json_pack(), and must make an object. No field
 * may hold a secret. */
void log_event(const char *event, const char *format, ...);
