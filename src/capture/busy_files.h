/* While a run lives, it may be halfway through writing a file. Capture leaves such a file out of
 * the change, so that nobody reads, applies or publishes half of it. A file is being written if it
 * changes while capture looks at it, or if it has changed in the last moments and some process
 * still has it open for writing. */
#pragma once

#include "workspace/git/work_tree.h"

/* As work_tree_read(), for the files `known` of a live run in `tree_fd`. A file that is being
 * written is added to `busy`, and is not in the result. `written_fd` is the directory that has the
 * inodes which the run writes, or -1 if its open files cannot be seen there. */
Entries *busy_files_read_others(const WorkTree *tree, int tree_fd, int written_fd, Entries *known,
                                Entries *busy, GError **error);
