/* `setup:`, which is run once for each command and set of inputs. It sees nothing of the repository
 * but those inputs, so its layer is what any commit that has them would have made. */
#pragma once

#include "model/observer.h"
#include "policy/policy.h"
#include "run/launch.h"
#include "state/state.h"
#include "workspace/workspace.h"

typedef struct {
    const char *state;
    const Policy *policy;
    const Scratch *scratch;
    const Workspace *workspace;
    const Observer *observer;
    const CredentialSource *credentials;
    RunExecutor execute;
    /* The repository settings from here on in each key's list are its own. The operator's count for
     * the first repository alone. */
    guint earlier_commands;
    guint earlier_inputs;
    bool is_first;
} SetupRequest;

/* Builds the layer unless it is there, attaches it, and sets the record's "setup". */
bool setup_provide(const SetupRequest *request, Record *record, GError **error);

/* For a record that may have a "setup". `cache` is as in layer_add_mounts(). */
void setup_add_mounts(const char *state, const Scratch *scratch, const Workspace *workspace,
                      const Record *record, const char *cache, MountPlan *plan);
