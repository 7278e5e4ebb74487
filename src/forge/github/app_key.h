/* A GitHub App's private key, which only postern-forge reads. */
#pragma once

#include "base/error.h"

/* A JWT (RFC 7519) that stands for the App for nine minutes. */
char *app_key_sign(const char *app_id, const char *key_file, GError **error);
