#include "personal/personal.h"

#include "base/git.h"
#include "base/tree.h"
#include "personal/files.h"
#include "personal/git_aliases.h"
#include "personal/settings.h"
#include "policy/agents/preset.h"
#include "sandbox/mounts/toolchains.h"

extern const char data_personal[];

static json_t *built_in_list(const char *agent)
{
    g_autoptr(json_t) lists = json_parse(span_of(data_personal), NULL);
    return json_incref(json_object_get(lists, agent));
}

json_t *personal_no_prompts(const char *name)
{
    g_autoptr(json_t) list = built_in_list(name);
    return json_incref(json_object_get(list, "no_prompts"));
}

Personal *personal_gather(Policy *policy, const char *dir)
{
    const AgentGrant *agent = policy->agent;
    json_t *list = (agent ? built_in_list(agent->name) : NULL) ?: json_object();
    preset_merge(list, agent ? json_object_get(agent->spec, "personal") : NULL);
    /* With no sandbox, the agent reads the user's home itself, and lacks only ignored files. */
    Isolation isolation;
    bool has_home = isolation_settle(policy->config, &isolation, NULL) &&
                    isolation_is_unconfined(isolation.kind);
    for (const char *const *member = GIT_ARGS("files", "left", "settings", "variables");
         has_home && *member; member++)
        json_object_del(list, *member);
    Personal *personal = personal_new(policy, list, dir);
    personal_find_files(personal);
    if (!has_home)
        personal_find_git_aliases(personal);
    return personal;
}

bool personal_add_settings(Personal *personal, GError **error)
{
    return !personal->policy->agent || personal_copy_settings(personal, error);
}

/* A place is added only where the sandbox has nothing of the host or the repository. The agent's
 * history is the exception: it is Postern's own directory. */
static bool is_free(const Personal *personal, const MountPlan *plan, const char *home,
                    const char *target)
{
    const Mount *cover = mount_plan_cover(plan, target);
    const AgentGrant *agent = personal->policy->agent;
    if (!cover || cover->kind == MOUNT_TMPFS)
        return !cover || !g_str_equal(cover->target, target);
    return agent && path_is_within(cover->target, home) &&
           json_has_string(json_object_get(agent->spec, "history"),
                           cover->target + strlen(home) + 1);
}

static void note_missing(const Personal *personal, const MountPlan *plan)
{
    for (guint i = 0; i < personal->wanted->len; i++) {
        const char *path = personal->wanted->pdata[i];
        if (mount_plan_has(plan, personal->root) && !mount_plan_has(plan, path))
            policy_note(personal->policy->left, "%s (ignored by git; see --include)",
                        path + strlen(personal->root) + 1);
    }
}

void personal_add_mounts(const Personal *personal, MountPlan *plan, const char *home)
{
    note_missing(personal, plan);
    for (guint i = 0; i < personal->places->len; i++) {
        const PersonalPlace *place = personal->places->pdata[i];
        g_autofree char *target = g_canonicalize_filename(place->target, home);
        if (!is_free(personal, plan, home, target))
            continue;
        if (place->content)
            mount_plan_add_bytes(plan, target, place->content)->is_executable =
                place->is_executable;
        else
            mount_plan_add(plan, MOUNT_READ_ONLY, target, place->source);
        for (guint j = 0; place->hidden && j < place->hidden->len; j++) {
            g_autofree char *path = g_build_filename(target, place->hidden->pdata[j], NULL);
            mount_plan_add(plan, MOUNT_EMPTY, path, NULL);
        }
    }
    for (guint i = 0; !personal->policy->root.dir && i < personal->programs->len; i++)
        toolchains_expose_program(plan, personal->programs->pdata[i]);
}
