/* A run's conversation, which events_add_message() adds to. */
#pragma once

#include "server/db.h"

/* {"items", "next"}, oldest first. `after` is an earlier page's "next", or NULL. */
json_t *messages_page(Db *db, const char *run, const char *after);
