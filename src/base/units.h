/* Parses and formats sizes and durations as people write them, for flags, config files and
 * messages. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Accepts "4G", "512MiB", "1.5g" or a plain number of bytes. Units are powers of 1024. The size
 * must be at least 1 byte and at most 1 PiB. */
bool units_parse_size(const char *text, uint64_t *bytes, GError **error);

/* Accepts "30m", "1h30m", "500ms" or a plain number of seconds, up to a year. Zero is allowed. */
bool units_parse_duration(const char *text, uint64_t *ms, GError **error);

/* Gives text such as "4 GiB" or "1.5 MiB". */
char *units_format_size(uint64_t bytes);

/* Gives text such as "12ms", "1.5s", "2m 5s" or "1h 30m". */
char *units_format_duration(uint64_t ms);
