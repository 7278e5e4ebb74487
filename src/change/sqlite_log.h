/* Some agents keep their history in SQLite. Its write-ahead log has a running checksum, and SQLite
 * discards all that follows a frame whose checksum is wrong. So after a secret has been overwritten
 * there, the checksums must be made again. The file is hostile: only its header's magic number and
 * page size are interpreted. Each function reads the file at most once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns how many frames SQLite would accept; 0 if the file is no such log. */
size_t sqlite_log_count_frames(int fd);

/* Rewrites the checksums of the first `count` frames. */
bool sqlite_log_mend(int fd, size_t count);
