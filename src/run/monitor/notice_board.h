/* Keeps the notices that arrive while an interactive command has the user's screen, where printing
 * them would corrupt its display. console.h alerts the user to them, and escape_prompt.h lists
 * them.
 *
 * A process has one terminal, so it has one board. Any POSIX thread may call these functions, and
 * none of them waits for the terminal. The texts may quote the run. */
#pragma once

#include "base/json.h"
#include "model/observer.h"

enum {
    NOTICES_KEPT_MAX = 100,  /* of each kind; the oldest makes way */
    NOTICE_BYTES_MAX = 2000, /* a longer text is cut */
};

typedef struct {
    NoticeKind kind;
    char *text;
    char *allow; /* for a blocked request: the value for `postern allow`, if one would help */
} Notice;

/* From now on the board takes notices. It writes to the eventfd `wake` after each. */
void notice_board_open(int wake);
void notice_board_close(void);

/* Returns false, and does nothing, unless the board is open. */
bool notice_board_post(NoticeKind kind, const char *text);

/* As notice_board_post(), for one of the edge's refusals, in the form of edge/network_counts.h. A
 * host is posted once, or again if another rule would allow it. */
bool notice_board_post_blocked(const json_t *refusal);

/* Returns one line about the newest notice, if the user has not been alerted to it; or NULL. */
char *notice_board_take_alert(void);

/* Returns copies of the notices, oldest first, as an array of Notice. The user is taken to have
 * read them. */
GPtrArray *notice_board_read(void);

/* Removes the notice of the blocked request that `allow` has let through. */
void notice_board_remove(const char *allow);

/* After notice_board_close(): passes on the warnings and the information that the user has not
 * read, and empties the board. The other notices ask for something that only a live run can use. */
void notice_board_hand_over(const Observer *observer);
