#include "server/runs/placement.h"

#include "model/run_kind.h"
#include "policy/config/team_settings.h"
#include "server/runs/events.h"
#include "server/runs/expected_config.h"

static IsolationKind demand_of(const json_t *run)
{
    return isolation_of_rank(json_get_integer(run, "isolation"));
}

static bool raise_to(Db *db, json_t *run, IsolationKind kind)
{
    if (!isolation_is_stronger(kind, demand_of(run)))
        return false;
    json_object_set_new(run, "isolation", json_integer(isolation_rank(kind)));
    db_rows(db, "UPDATE runs SET isolation = $2 WHERE id = $1", FIELD(run, "id"),
            NUMBER(isolation_rank(kind)));
    return true;
}

/* Invalid settings raise nothing here. The run cannot start with them anyway, since order_make()
 * fails. */
void placement_update(const Server *server, Db *db, json_t *run)
{
    const json_t *project = db_row(db, "SELECT * FROM projects WHERE workspace = $1 AND name = $2",
                                   FIELD(run, "workspace"), FIELD(run, "project"));
    g_autoptr(Config) config =
        expected_config_new(server, project, json_object_get(run, "request"), NULL);
    if (!config || run_kind_of(run) == KIND_PUBLISH)
        return;
    isolation_add_project(config, config, json_get_string(run, "project"));
    if (run_kind_of(run) == KIND_REVIEW) {
        team_settings_force(config, KEY_PROFILE, "review", NULL);
        team_settings_force(config, KEY_TIER, "public", NULL);
    }
    const Setting *least = isolation_minimum(config);
    if (!least || !raise_to(db, run, (IsolationKind)least->number))
        return;
    g_autofree char *text = g_strconcat("the run waits for a worker whose isolation is at least ",
                                        isolation_name(demand_of(run)), NULL);
    events_add_reported(db, run, "notice", 0, span_of(text));
}

bool placement_confirm(const Server *server, Db *db, json_t *run, IsolationKind offered)
{
    placement_update(server, db, run);
    /* A thread never resumes with weaker isolation than it has had. */
    if (run_kind_of(run) == KIND_THREAD)
        raise_to(db, run, offered);
    return !isolation_is_stronger(demand_of(run), offered);
}

void placement_describe(Db *db, const json_t *run, Order *order)
{
    if (isolation_is_stronger(demand_of(run), ISOLATION_NAMESPACE))
        order->isolation = g_strdup(isolation_name(demand_of(run)));
    order->project = g_strdup(json_get_string(run, "project"));
    /* If the query fails, the server counts as shared, which is the safer answer. */
    const json_t *members = db_row(db, "SELECT count(*) AS count FROM members");
    order->shared = json_get_integer(members, "count") != 1;
}
