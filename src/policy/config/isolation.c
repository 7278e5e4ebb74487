#include "policy/config/isolation.h"

#include "policy/config/profile.h"

#define DEFAULT_TIER "private"

typedef struct {
    const char *name;
    int rank; /* see isolation_rank() */
    bool is_unconfined;
    bool has_own_kernel;
    bool is_vm;
    bool has_own_inode_numbers;
} KindFacts;

/* The row for 0, which is no back end, has no name and is the weakest. */
static const KindFacts kinds[ISOLATION_KIND_END] = {
    [ISOLATION_LOCAL] = {"local", .rank = 1, .is_unconfined = true},
    [ISOLATION_NAMESPACE] = {"namespace", .rank = 2},
    [ISOLATION_GVISOR] = {"gvisor", .rank = 3, .has_own_kernel = true,
                          .has_own_inode_numbers = true},
    [ISOLATION_VM] = {"vm", .rank = 4, .has_own_kernel = true, .is_vm = true},
};

const char *isolation_name(IsolationKind kind)
{
    return kinds[kind].name;
}

IsolationKind isolation_named(const char *name)
{
    for (IsolationKind kind = ISOLATION_KIND_FIRST; name && kind < ISOLATION_KIND_END; kind++)
        if (g_ascii_strcasecmp(name, kinds[kind].name) == 0)
            return kind;
    return 0;
}

int isolation_rank(IsolationKind kind)
{
    return kinds[kind].rank;
}

IsolationKind isolation_of_rank(int64_t rank)
{
    IsolationKind best = ISOLATION_NAMESPACE;
    for (IsolationKind kind = ISOLATION_KIND_FIRST; kind < ISOLATION_KIND_END; kind++)
        if (kinds[kind].rank <= rank && isolation_is_stronger(kind, best))
            best = kind;
    return best;
}

bool isolation_is_stronger(IsolationKind kind, IsolationKind other)
{
    return kinds[kind].rank > kinds[other].rank;
}

bool isolation_is_unconfined(IsolationKind kind)
{
    return kinds[kind].is_unconfined;
}

bool isolation_has_own_kernel(IsolationKind kind)
{
    return kinds[kind].has_own_kernel;
}

bool isolation_is_vm(IsolationKind kind)
{
    return kinds[kind].is_vm;
}

bool isolation_changes_file_stat(const Isolation *isolation)
{
    return kinds[isolation->kind].has_own_inode_numbers || isolation->root_in_vm;
}

static IsolationKind kind_of(const Setting *setting)
{
    return (IsolationKind)setting->number;
}

char *isolation_print(uint64_t kind)
{
    return g_strdup(kinds[kind].name);
}

static void append_names(GString *list, bool are_unconfined)
{
    for (IsolationKind kind = ISOLATION_KIND_FIRST; kind < ISOLATION_KIND_END; kind++)
        if (kinds[kind].is_unconfined == are_unconfined)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", kinds[kind].name);
}

static bool fail_unknown(const char *name, bool may_be_unconfined, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    append_names(list, false);
    if (may_be_unconfined)
        append_names(list, true);
    const char *last = strrchr(list->str, ',');
    return fail(error, "\"%.80s\" is not one of %.*s and%s", name, (int)(last - list->str),
                list->str, last + 1);
}

bool isolation_parse_kind(Setting *setting, GError **error)
{
    return (setting->number = isolation_named(setting->text)) ||
           fail_unknown(setting->text, true, error);
}

static bool read_minimum(Setting *setting, const char *name, GError **error)
{
    setting->number = isolation_named(name);
    if (isolation_is_unconfined(kind_of(setting)))
        return fail(
            error,
            "%s has no sandbox, so it cannot be demanded as a minimum; only whoever starts a "
            "run can ask for it, with --isolation",
            isolation_name(kind_of(setting)));
    return setting->number || fail_unknown(name, false, error);
}

bool isolation_parse_minimum(Setting *setting, GError **error)
{
    return read_minimum(setting, setting->text, error);
}

/* A minimum for a tier or a profile that does not exist would promise isolation that no run
 * gets. */
static bool check_scope(ConfigKey key, const char *name, GError **error)
{
    g_autoptr(json_t) profile = key == KEY_ISOLATION_PROFILES ? profile_find(name, error) : NULL;
    if (key == KEY_ISOLATION_TIERS)
        return g_str_equal(name, DEFAULT_TIER) || g_str_equal(name, "public") ||
               fail(error, "\"%.80s\" is not private or public", name);
    return key != KEY_ISOLATION_PROFILES || profile;
}

bool isolation_parse_scoped(Setting *setting, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(setting->text, -1);
    g_auto(GStrv) parts = g_strsplit(lower, "=", 2);
    if (g_strv_length(parts) != 2 || !*parts[0])
        return fail(error, "expected a name and its least isolation, such as \"NAME: vm\"");
    return check_scope(setting->key, parts[0], error) && read_minimum(setting, parts[1], error);
}

static bool is_for(const Setting *scoped, const char *name)
{
    return span_is_caseless((Span){scoped->text, strcspn(scoped->text, "=")}, name);
}

/* The strongest of `least` and the settings of `key`. With a `name`, only the NAME=BACK_END
 * settings for that name count. */
static const Setting *strongest(const Config *config, ConfigKey key, const char *name,
                                const Setting *least)
{
    const GPtrArray *settings = config_all(config, key);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *each = settings->pdata[i];
        if ((!name || is_for(each, name)) &&
            (!least || isolation_is_stronger(kind_of(each), kind_of(least))))
            least = each;
    }
    return least;
}

static void add(Config *config, ConfigKey key, ConfigSource source, const char *origin,
                IsolationKind kind)
{
    config_add(config, &(Setting){key, source, (char *)origin, (char *)isolation_name(kind), kind});
}

void isolation_demand(Config *config, IsolationKind kind, const char *origin)
{
    if (kind)
        add(config, KEY_ISOLATION_MINIMUM, FROM_DEFAULT, origin, kind);
}

void isolation_add_project(Config *to, const Config *from, const char *project)
{
    const Setting *demand = project ? strongest(from, KEY_ISOLATION_PROJECTS, project, NULL) : NULL;
    if (demand)
        isolation_demand(to, kind_of(demand), demand->origin);
}

IsolationKind isolation_from_json(const json_t *isolation)
{
    return isolation_named(json_get_string(isolation, "kind")) ?: ISOLATION_NAMESPACE;
}

void isolation_inherit(Config *config, const char *run_id, const json_t *isolation)
{
    g_autofree char *origin = g_strconcat("run ", run_id, NULL);
    IsolationKind least = isolation_named(json_get_string(isolation, "minimum"));
    isolation_demand(config, least, origin);
    if (isolation_is_stronger(isolation_from_json(isolation), ISOLATION_NAMESPACE))
        add(config, KEY_ISOLATION, FROM_DEFAULT, origin, isolation_from_json(isolation));
}

static const char *tier_name(const Config *config)
{
    return config_text(config, KEY_TIER) ?: DEFAULT_TIER;
}

/* Reviews and the public tier run code that strangers wrote, so they always need a sandbox. */
static const Setting *find_floor(const Config *config)
{
    static const Setting review = {.origin = "a review", .number = ISOLATION_NAMESPACE},
                         public = {.origin = "the public tier", .number = ISOLATION_NAMESPACE};
    return g_str_equal(profile_name(config), "review") ? &review
           : config_is_public(config)                  ? &public
                                                       : NULL;
}

const Setting *isolation_minimum(const Config *config)
{
    const Setting *least = strongest(config, KEY_ISOLATION_MINIMUM, NULL, find_floor(config));
    least = strongest(config, KEY_ISOLATION_TIERS, tier_name(config), least);
    return strongest(config, KEY_ISOLATION_PROFILES, profile_name(config), least);
}

bool isolation_settle(const Config *config, Isolation *isolation, GError **error)
{
    const Setting *wanted = config_get(config, KEY_ISOLATION), *least = isolation_minimum(config);
    const Setting *root = config_get(config, KEY_VM_ROOT);
    Isolation settled = {.kind = wanted ? kind_of(wanted) : ISOLATION_NAMESPACE,
                         .emulate = config_number(config, KEY_VM_EMULATE),
                         .kernel = config_text(config, KEY_VM_KERNEL),
                         .origin = wanted ? wanted->origin : "default",
                         .minimum = least};
    if (least && isolation_is_stronger(kind_of(least), settled.kind)) {
        if (wanted && wanted->source == FROM_FLAG)
            return fail(error,
                        "%s %s is below the minimum of %s that %s demands\n"
                        "leave it out, or ask for %s",
                        wanted->origin, wanted->text, isolation_name(kind_of(least)), least->origin,
                        isolation_name(kind_of(least)));
        settled.kind = kind_of(least);
        settled.origin = least->origin;
    }
    if (root && root->source == FROM_FLAG && !isolation_is_vm(settled.kind))
        return fail(error,
                    "%s: a run can be root only in a VM, and its isolation is %s\n"
                    "leave it out, or add --isolation vm",
                    root->origin, isolation_name(settled.kind));
    settled.root_in_vm = root && root->number && isolation_is_vm(settled.kind);
    *isolation = settled;
    return true;
}

json_t *isolation_to_json(const Isolation *isolation)
{
    return json_pack("{s:s, s:o, s:b, s:s*}", "kind", isolation_name(isolation->kind), "origin",
                     json_text(isolation->origin), "root", isolation->root_in_vm, "minimum",
                     isolation->minimum ? isolation_name(kind_of(isolation->minimum)) : NULL);
}
