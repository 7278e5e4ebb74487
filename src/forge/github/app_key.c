#include "forge/github/app_key.h"

#include "base/file.h"
#include "net/rs256.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    KEY_BYTES_MAX = 64 * 1024,
    /* GitHub takes ten minutes at most. The margins are for a clock that is off. */
    BACKDATE_SECONDS = 60,
    LIFE_SECONDS = 540,
};

char *app_key_sign(const char *app_id, const char *key_file, GError **error)
{
    struct stat info;
    if (stat(key_file, &info) == 0 && S_ISREG(info.st_mode) && (info.st_mode & S_IROTH)) {
        error_set(error, "every user can read the App's key; run: chmod 600 %s", key_file);
        return NULL;
    }
    g_autoptr(GString) pem = file_read(AT_FDCWD, key_file, KEY_BYTES_MAX, error);
    if (!pem)
        return NULL;
    json_int_t now = time(NULL);
    g_autoptr(json_t) claims = json_pack("{s:I, s:I, s:s}", "iat", now - BACKDATE_SECONDS, "exp",
                                         now + LIFE_SECONDS, "iss", app_id);
    char *token = rs256_sign(span_of_string(pem), claims);
    explicit_bzero(pem->str, pem->len);
    if (!token)
        error_set(error,
                  "%s is not an RSA private key in PEM with no passphrase, as GitHub issues them",
                  key_file);
    return token;
}
