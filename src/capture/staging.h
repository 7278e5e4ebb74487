/* The part of postern-capture that notices whether a run changed git's index. Staging is not part
 * of a change. But if a run did nothing else, the user is told so, and not that it did nothing. */
#pragma once

#include "capture/context.h"

/* Whether the run's index has other paths, modes or blobs than the index that it was given. */
bool staging_has_changed(const Context *context);
