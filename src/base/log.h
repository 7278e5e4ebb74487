/* The log of a server or a worker: one JSON object on each line of stderr, in ASCII. */
#pragma once

#include "base/json.h"

/* The fields are given as to json_pack(). None may hold a secret. */
void log_event(const char *event, const char *format, ...);
