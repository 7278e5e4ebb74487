/* Implements egress_make_placeholder() of egress.h: the random stand-in that a sandbox gets for a
 * credential. It reveals only the credential's length, alphabet, separators and public prefix. */
#include "policy/egress/egress.h"

#include <sys/random.h>

/* Only what a vendor is known to put before every key is kept: a guess could keep secret bytes.
 * The first match holds. */
static const char *const public_prefixes[] = {
    "sk-ant-api03-", "sk-ant-oat01-", "sk-ant-",  "sk-proj-", "sk-svcacct-", "sk-or-v1-",
    "sk-",           "sk_live_",      "sk_test_", "ghp_",     "gho_",        "ghs_",
    "ghu_",          "github_pat_",   "glpat-",   "npm_",     "pypi-",       "hf_",
    "xoxb-",         "xoxp-",         "AIza",
};

enum {
    RANDOM_BYTES_MIN = 8
};

static size_t public_length(Span value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(public_prefixes); i++) {
        size_t len = strlen(public_prefixes[i]);
        if (span_starts_with(value, public_prefixes[i]) && value.len >= len + RANDOM_BYTES_MIN)
            return len;
    }
    return 0;
}

/* The narrowest usual alphabet that has all the letters and digits of `text`. */
static const char *alphabet_of(Span text)
{
    static const char *const alphabets[] = {
        G_CSET_DIGITS "abcdef",
        G_CSET_DIGITS "ABCDEF",
        G_CSET_DIGITS G_CSET_a_2_z,
        G_CSET_DIGITS G_CSET_A_2_Z,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(alphabets); i++) {
        bool fits = true;
        for (size_t at = 0; at < text.len; at++)
            fits &= !g_ascii_isalnum(text.data[at]) || strchr(alphabets[i], text.data[at]);
        if (fits)
            return alphabets[i];
    }
    return G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z;
}

char *egress_make_placeholder(Span value)
{
    size_t kept = public_length(value);
    const char *alphabet = alphabet_of(span_skip(value, kept));
    char *placeholder = g_malloc0(value.len + 1);
    for (size_t i = 0; i < value.len; i++) {
        /* Clients split a JWT at '.', and USER:PASSWORD at ':'. */
        if (i < kept || value.data[i] == '.' || value.data[i] == ':') {
            placeholder[i] = value.data[i];
            continue;
        }
        uint16_t random;
        if (getentropy(&random, sizeof random) < 0)
            g_error("the kernel gives no random bytes");
        placeholder[i] = alphabet[random % strlen(alphabet)];
    }
    return placeholder;
}
