/* The formats in which agents keep their settings, each read into JSON. No I/O.
 *
 * The result is an object. An error quotes no value, since the files hold keys. */
#pragma once

#include "base/json.h"

typedef json_t *(*SettingsFormat)(Span text, GError **error);

/* With comments and trailing commas. */
json_t *format_json(Span text, GError **error);

/* Lists and empty tables are left out. */
json_t *format_toml(Span text, GError **error);

json_t *format_yaml(Span text, GError **error);

/* NAME=VALUE lines. Any other line is passed over, as the agents do. */
json_t *format_dotenv(Span text, GError **error);
