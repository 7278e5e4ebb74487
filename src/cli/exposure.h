/* The warning that goes with an exposed login, each time that it is stored or used. */
#pragma once

#include "base/error.h"

/* Shows the warning. Unless `flagged`, asks if there is a terminal, and otherwise fails. */
bool exposure_accept(bool has_flag, GError **error);
