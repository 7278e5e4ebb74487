/* Parses the file formats in which coding agents keep their settings. The readers in this folder
 * call these functions on the user's files and on a project's untrusted files.
 *
 * Each function returns a JSON object, or NULL with an error. An error quotes no value, since the
 * files hold keys. This module does no I/O. */
#pragma once

#include "base/json.h"

typedef json_t *(*SettingsFormat)(Span text, GError **error);

/* Parses JSON, and accepts comments and trailing commas. */
json_t *format_json(Span text, GError **error);

/* Parses TOML. Empty lists and tables are left out, and a list of lists or of tables becomes [{}].
 */
json_t *format_toml(Span text, GError **error);

/* Parses YAML. A document that is not a map gives an empty object. */
json_t *format_yaml(Span text, GError **error);

/* Parses NAME=VALUE lines. Any other line is ignored, as the agents ignore it. */
json_t *format_dotenv(Span text, GError **error);
