/* What a pattern cannot say about a secret. A rule names one of these without its "check_". Each
 * takes any bytes. */
#pragma once

#include "base/span.h"

/* Shannon's, in bits a byte. */
double check_entropy(Span secret);

/* It has a stretch that someone typed, such as EXAMPLE, xxxxxx or 123456, and the rest is in pieces
 * too short for a secret. So no padding makes a stand-in of a real one. Every rule has this test.
 */
bool check_stand_in(Span secret);

/* The last 6 characters are the CRC-32, in base 62, of those between the "_" and them. */
bool check_crc32_base62(Span secret);

/* The last 8 characters are the CRC-32, in hex, of all before them. */
bool check_crc32_hex(Span secret);

/* BIP 173, in either letter case. */
bool check_bech32(Span secret);

/* Past its prefix it has a small letter and a capital, as words_in_one_case have not; and it
 * is not mostly the alphabet. */
bool check_mixed(Span secret);

/* It looks drawn at random: neither made of words nor a stand-in. */
bool check_random(Span secret);
