/* Reads what the user's terminal sends, and tells the keys that a person typed from everything
 * else: pasted text, mouse and focus reports, and the replies to a run's questions. No I/O.
 *
 * Every reply that rules.h lets a run provoke is an escape sequence. This parser has no timeout, so
 * no part of a reply becomes a key, however late it comes. The price is that Esc is not a key. */
#pragma once

#include "tty/control.h"

enum {
    TTY_DEFAULT_ESCAPE_KEY = 0x1d, /* Ctrl-] */
};

typedef enum {
    TTY_KEY_NONE,   /* the byte is part of a sequence or of a paste */
    TTY_KEY_TYPED,  /* the byte is a key */
    TTY_KEY_ESCAPE, /* the byte completes the escape key, which is `length` bytes long */
} TtyKey;

/* Zero it, and set `escape_key`. */
typedef struct {
    char escape_key; /* the control character that opens Postern's prompt; 0 for none */
    size_t length;   /* of the key or sequence so far */

    /* Private. */
    int state;
    unsigned skipped_left;
    bool is_pasting;
    char body[TTY_CONTROL_BYTES_MAX];
} TtyKeys;

/* Takes the next byte. The escape key is also recognised as kitty's keyboard protocol and xterm's
 * modifyOtherKeys send it. */
TtyKey tty_keys_take(TtyKeys *keys, char byte);

/* Whether the last bytes may turn out to be the start of the escape key. */
bool tty_keys_are_undecided(const TtyKeys *keys);

/* Reads a key's name, such as "ctrl-]", or "none", which gives 0. Returns -1 for any other text,
 * and for a key that cannot be the escape key, such as "ctrl-m", which is Enter. */
int tty_keys_parse_name(const char *name);

/* The character that is pressed with Ctrl to type `key`, such as ']' or 'G'. */
static inline char tty_keys_letter(char key)
{
    return (char)(key + '@');
}
