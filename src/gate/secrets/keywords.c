#include "gate/secrets/keywords.h"

hs_database_t *keywords_compile(const SecretKeyword *keywords, unsigned count, GError **error)
{
    g_autofree const char **texts = g_new(const char *, count);
    g_autofree size_t *lens = g_new(size_t, count);
    g_autofree unsigned *ids = g_new(unsigned, count);
    g_autofree unsigned *flags = g_new(unsigned, count);
    for (unsigned i = 0; i < count; i++) {
        texts[i] = keywords[i].text;
        lens[i] = keywords[i].len;
        ids[i] = i;
        flags[i] = keywords[i].caseless ? HS_FLAG_CASELESS : 0;
    }
    /* No CPU feature is assumed, so that it runs on any machine of this architecture. */
    const hs_platform_info_t anywhere = {.tune = HS_TUNE_FAMILY_GENERIC};
    hs_database_t *database = NULL;
    hs_compile_error_t *cause = NULL;
    if (hs_compile_lit_multi(texts, flags, ids, lens, count, HS_MODE_BLOCK, &anywhere, &database,
                             &cause) != HS_SUCCESS) {
        error_set(error, "cannot compile the secret rules' keywords: %s", cause->message);
        hs_free_compile_error(cause);
    }
    return database;
}
