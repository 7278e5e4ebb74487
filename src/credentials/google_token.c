#include "credentials/google_token.h"

#include "base/helper.h"

#define TOKEN_HOST "oauth2.googleapis.com"
#define TOKEN_PATH "/token"
#define SCOPE "https://www.googleapis.com/auth/cloud-platform"

enum {
    LIFE_SECONDS = 60 * 60, /* of an assertion, and of a token unless Google says otherwise */
    SIGN_TIMEOUT_MS = 10 * 1000,
};

static json_int_t now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

/* RFC 6749 section 6 */
static char *refresh_form(const json_t *user)
{
    static const char *const members[] = {"client_id", "client_secret", "refresh_token"};
    GString *form = g_string_new("grant_type=refresh_token");
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        g_string_append_printf(form, "&%s=", members[i]);
        g_string_append_uri_escaped(form, json_get_text(user, members[i]), NULL, FALSE);
    }
    return g_string_free(form, FALSE);
}

/* RFC 7523 section 2.1 */
static char *assertion_form(const json_t *account, GError **error)
{
    json_int_t issued = now();
    g_autoptr(json_t) request = json_pack(
        "{s:s, s:{s:s, s:s, s:s, s:I, s:I}}", "pem", json_get_text(account, "private_key"),
        "claims", "iss", json_get_text(account, "client_email"), "scope", SCOPE, "aud",
        "https://" TOKEN_HOST TOKEN_PATH, "iat", issued, "exp", issued + LIFE_SECONDS);
    g_autoptr(json_t) answer = helper_call(&(HelperCall){.program = "postern-sign",
                                                         .title = "the signing helper",
                                                         .request = request,
                                                         .timeout_ms = SIGN_TIMEOUT_MS},
                                           error);
    return answer ? g_strconcat("grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer"
                                "&assertion=",
                                json_get_text(answer, "token"), NULL)
                  : NULL;
}

json_t *google_token_fetch(const json_t *credentials, Edge *edge, const Meanwhile *meanwhile,
                           GError **error)
{
    bool is_user = json_member_is(credentials, "type", "authorized_user");
    g_autofree char *form =
        is_user ? refresh_form(credentials) : assertion_form(credentials, error);
    g_autoptr(json_t) answer =
        form ? edge_refresh(edge, TOKEN_HOST, TOKEN_PATH, "application/x-www-form-urlencoded", form,
                            meanwhile, error)
             : NULL;
    if (!answer)
        return NULL;
    json_int_t status = json_get_integer(answer, "status");
    json_int_t seconds = json_get_integer(answer, "expires_in");
    if (status == 200 && json_get_string(answer, "access_token"))
        return json_pack("{s:s, s:s, s:I}", "type", "token", "value",
                         json_get_string(answer, "access_token"), "expires",
                         now() + (seconds > 0 ? MIN(seconds, G_MAXINT32) : LIFE_SECONDS));
    if (status == 400 || status == 401)
        error_set_as(ERROR_DENIED, error,
                     "Google refused your credentials; %s, and start a new run",
                     is_user ? "run `gcloud auth application-default login`"
                             : "check the service account's key and this machine's clock");
    else if (status)
        error_set(error, "Google's token server answered %lld, with no token", status);
    else
        error_set(error, "%s", json_get_string(answer, "problem") ?: "no answer");
    return NULL;
}
