/* GitHub's tokens that a worker is lent: each for one repository and one purpose of one run. The
 * server keeps them sealed, and it alone revokes them. */
#pragma once

#include "net/settings.h"
#include "server/server.h"

/* A grant as in forge/github/token.h, with its "value"; or {"no_credential"} for a read of a
 * repository with no installation. The lease is checked again once GitHub has answered. */
json_t *worker_tokens_issue(Server *server, Db *db, const json_t *run, const char *repository,
                            const char *purpose, GError **error);

/* Each has tokens revoked soon: one of the run's, or all. */
void worker_tokens_release(Db *db, const json_t *run, const char *token);

/* Revokes one that is due. False if there is none, or if that fails. */
bool worker_tokens_revoke_next(Server *server, Db *db, const NetSettings *net);
