#include "server/router.h"

const NamedHandler api_slack[] = {{NULL}};
