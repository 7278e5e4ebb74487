/* The credentials of a run on a worker: the secrets in its order, and tokens that the server issues
 * on request. */
#pragma once

#include "credentials/source.h"
#include "model/order.h"

typedef struct {
    CredentialSource source;
    const Order *order;
} ServerCredentials;

/* Borrows `order`. */
ServerCredentials server_credentials(const Order *order);
