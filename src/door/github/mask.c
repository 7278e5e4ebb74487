#include "door/github/mask.h"

static void end_string(Mask *mask)
{
    Span word = {mask->word, mask->word_len};
    mask->in_string = false;
    mask->mode = MASK_NOTHING;
    mask->next_mode = span_is(word, "download_url") ? MASK_QUERY : MASK_NOTHING;
    if (span_is(word, "temp_clone_token"))
        mask->next_mode = MASK_ALL;
}

static char take_in_string(Mask *mask, char byte)
{
    if (byte == '"' && !mask->escaped) {
        end_string(mask);
        return byte;
    }
    mask->escaped = byte == '\\' && !mask->escaped;
    if (mask->word_len < sizeof mask->word)
        mask->word[mask->word_len++] = byte;
    if (mask->mode == MASK_ALL)
        return '*';
    if (mask->mode == MASK_QUERY && byte == '?')
        mask->mode = MASK_ALL;
    return byte;
}

void mask_apply(Mask *mask, char *bytes, size_t len)
{
    for (char *at = bytes; at < bytes + len; at++) {
        if (mask->in_string) {
            *at = take_in_string(mask, *at);
        } else if (*at == '"') {
            mask->in_string = true;
            mask->word_len = 0;
        } else if (*at == ':') {
            mask->mode = mask->next_mode;
        } else if (!g_ascii_isspace(*at)) {
            mask->mode = mask->next_mode = MASK_NOTHING;
        }
    }
}
