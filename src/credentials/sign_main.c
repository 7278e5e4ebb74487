/* postern-sign: signs one JSON Web Token for google_token.c, and exits. It is a separate program so
 * that `postern` loads no cryptographic library, and the edge never holds the private key. The
 * request is {"pem", "claims"} and the answer is {"token"}. */
#include "base/helper.h"
#include "net/rs256.h"

#include <sys/prctl.h>

int main(void)
{
#ifndef POSTERN_SANITIZED
    prctl(PR_SET_DUMPABLE, 0);
#endif
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = helper_read_request(&error);
    g_autofree char *token = request ? rs256_sign(span_of(json_get_text(request, "pem")),
                                                  json_object_get(request, "claims"))
                                     : NULL;
    if (request && !token)
        error_set_as(ERROR_DENIED, &error,
                     "the private key is not an RSA key in PEM; download a new key file");
    g_autoptr(json_t) answer = token ? json_pack("{s:s}", "token", token) : helper_failure(error);
    return helper_answer(answer);
}
