/* Extra tests that the secret scanner applies to text that has matched a rule's pattern, to tell a
 * real secret from an example or a chance match. A rule in data/secret-rules.json names a test
 * without the prefix "check_". Each accepts any bytes. Unless its comment says otherwise, a test
 * returns true if the text may be a real secret. */
#pragma once

#include "base/span.h"

/* The Shannon entropy of the text, in bits per byte. */
double check_entropy(Span secret);

/* Returns true if the text is a made-up example and not a secret; the scanner applies this to every
 * match. An example has a part that someone typed, such as EXAMPLE, xxxxxx or 123456, and the rest
 * is in pieces too short to be a secret. So padding cannot disguise a real secret as an example. */
bool check_stand_in(Span secret);

/* Whether the last 6 characters are the CRC-32, in base 62, of those between the first "_" and
 * them. */
bool check_crc32_base62(Span secret);

/* Whether the last 8 characters are the CRC-32, in hex, of all that comes before them. */
bool check_crc32_hex(Span secret);

/* Whether the text has a valid Bech32 checksum (BIP 173), in either letter case. */
bool check_bech32(Span secret);

/* Whether the later part of the text has both a small letter and a capital, which an identifier in
 * one case does not, and the text is not mostly a run of the alphabet. */
bool check_mixed(Span secret);

/* Whether the text looks randomly generated, and not like words or a made-up example. */
bool check_random(Span secret);
