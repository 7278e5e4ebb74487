/* The CredentialSource (source.h) of a run on a worker. Its secrets are those in the order, which
 * is the server's description of the run. It asks the server for each forge token and each renewed
 * login, through the worker. */
#pragma once

#include "credentials/source.h"
#include "model/order.h"

typedef struct {
    CredentialSource source; /* first, so that its functions can find `order` */
    const Order *order;
} ServerCredentials;

/* Returns a source that borrows `order`. Pass on the address of its `source`. */
ServerCredentials server_credentials(const Order *order);
