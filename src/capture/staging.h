/* Whether a run staged or unstaged anything. That is no result, but nor is it nothing. */
#pragma once

#include "capture/context.h"

bool staging_has_changed(const Context *context);
