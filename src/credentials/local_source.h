/* The CredentialSource (source.h) of a run on a person's own machine. It reads their secret store,
 * refreshes their subscription logins, and uses their own access to GitHub. */
#pragma once

#include "credentials/source.h"

extern const CredentialSource local_credentials;
