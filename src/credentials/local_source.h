/* The credentials of a run on a person's own machine. */
#pragma once

#include "credentials/source.h"

extern const CredentialSource local_credentials;
