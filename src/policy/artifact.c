#include "policy/artifact.h"

const char *artifact_type(Span start)
{
    /* '?' is any byte. */
    static const char *const signatures[][2] = {
        {"\x89PNG\r\n\x1a\n", "image/png"},
        {"\xff\xd8\xff", "image/jpeg"},
        {"GIF87a", "image/gif"},
        {"GIF89a", "image/gif"},
        {"RIFF????WEBP", "image/webp"},
        {"????ftypavif", "image/avif"},
        {"????ftyp", "video/mp4"},
        {"\x1a\x45\xdf\xa3", "video/webm"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
        const char *wanted = signatures[i][0];
        size_t at = 0;
        while (wanted[at] && at < start.len && (wanted[at] == '?' || wanted[at] == start.data[at]))
            at++;
        if (!wanted[at])
            return signatures[i][1];
    }
    return NULL;
}
