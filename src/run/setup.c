#include "run/setup.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "cache/cache.h"
#include "cache/root_store.h"
#include "run/inside/contents.h"
#include "run/internal_run.h"
#include "run/launch.h"
#include "run/plan/base_policy.h"
#include "run/plan/registry_logins.h"
#include "state/cleanup.h"
#include "state/record_file.h"
#include "workspace/layer.h"
#include "workspace/layer_git.h"

#include <fcntl.h>

#define PURPOSE "setup"

extern const char data_setup_inputs[];

/* What a layer is built from. All of it goes into the layer's key. */
typedef struct {
    const char *command;
    Span inputs;     /* from layer_list_inputs() */
    const char *tag; /* from base_policy_setup_tag() */
    const PrivateRegistries *registries;
} Recipe;

/* Returns the values of `key` that apply to this repository, with the one that takes precedence
 * last. `earlier` is the number of values that came from earlier repositories. */
static GPtrArray *own_settings(const SetupRequest *request, ConfigKey key, guint earlier)
{
    GPtrArray *texts = g_ptr_array_new();
    const GPtrArray *settings = config_all(request->policy->config, key);
    for (guint i = 0, seen = 0; i < settings->len; i++) {
        const Setting *setting = settings->pdata[i];
        bool is_off = setting->source == FROM_FLAG && g_str_equal(setting->text, "none");
        if (setting->source == FROM_REPOSITORY ? seen++ >= earlier : request->is_first || is_off)
            g_ptr_array_add(texts, setting->text);
    }
    return texts;
}

/* Returns gitignore patterns for the setup's inputs: the default ones, any path that the command
 * names, and those of `setup.inputs`. */
static char **list_patterns(const SetupRequest *request, const char *command)
{
    /* The word after one of these is a directory to work in, and not an input. */
    static const char *const dir_flags[] = {"cd",    "pushd", "-C",          "--prefix",  "--cwd",
                                            "--dir", "-w",    "--directory", "--project", NULL};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) defaults = g_strsplit(data_setup_inputs, "\n", -1);
    g_auto(GStrv) words = g_strsplit_set(command, " \t\n;&|<>()'\"=", -1);
    g_strv_builder_addv(builder, (const char **)defaults);
    for (char **word = words; *word; word++) {
        const char *path = *word + (g_str_has_prefix(*word, "./") ? 2 : 0);
        g_autofree char *anchored = g_strconcat("/", path, NULL);
        if (*path && *path != '/' && !(word > words && g_strv_contains(dir_flags, word[-1])))
            g_strv_builder_add(builder, anchored);
    }
    g_autoptr(GPtrArray) given = own_settings(request, KEY_SETUP_INPUTS, request->earlier_inputs);
    for (guint i = 0; i < given->len; i++) {
        const char *pattern = given->pdata[i];
        g_strv_builder_add(builder, pattern + g_str_has_prefix(pattern, "./"));
    }
    return g_strv_builder_end(builder);
}

/* Returns the layer's name in the cache. The hash covers the program or the root image, since what
 * one version builds may not suit another. It also covers the mounts, the registry logins and
 * whether the setup is unconfined, since a layer may hold what the setup saw, and must not reach a
 * run that may see less. */
static char *make_key(const SetupRequest *request, const Recipe *recipe, const Rootfs *root,
                      GError **error)
{
    g_autofree char *logins = registry_logins_key(request->state, recipe->registries, error);
    if (!logins)
        return NULL;
    const char *command = recipe->command;
    const Workspace *workspace = request->workspace;
    g_autofree char *name = g_strndup(command, strcspn(command, " \t\n"));
    g_autofree char *found = strchr(name, '/') ? NULL : g_find_program_in_path(name);
    g_autofree char *program = realpath(found ?: "", NULL);
    g_autoptr(GString) all = g_string_new(NULL);
    g_string_printf(all, "%u %d", workspace_checkout(workspace)->identity.uid,
                    (int)config_number(request->policy->config, KEY_REGISTRIES));
    Isolation isolation;
    if (isolation_settle(request->policy->config, &isolation, NULL) &&
        isolation_is_unconfined(isolation.kind))
        g_string_append(all, " local");
    g_auto(GStrv) mounts = config_texts(request->policy->config, KEY_MOUNTS);
    for (char **path = mounts; *path; path++)
        g_string_append_printf(all, " %zu:%s", strlen(*path), *path);
    for (const char *const *part = GIT_ARGS(workspace_user_git_dir(workspace),
                                            workspace_root_in_sandbox(workspace), root->digest ?: root->path ?: program ?: "", command, recipe->tag, logins);
         *part; part++)
        g_string_append_len(all, *part, (gssize)strlen(*part) + 1);
    g_string_append_len(all, recipe->inputs.data, (gssize)recipe->inputs.len);
    char *key = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)all->str, all->len);
    key[32] = '\0';
    return key;
}

/* Runs the setup command on the layer in `dir`. Returns the id of that run, or NULL if it
 * failed. */
static char *run_command(const SetupRequest *request, const char *dir, const Recipe *recipe,
                         GError **error)
{
    static const ConfigKey kept[] = {KEY_ALLOW,  KEY_CEILING,        KEY_REGISTRIES,
                                     KEY_MOUNTS, KEY_ASK_HOSTS,      KEY_ASK_TIMEOUT,
                                     KEY_ROOTFS, KEY_ROOTFS_CEILING, KEY_COUNT};
    const char *command = recipe->command;
    g_autoptr(Config) config = internal_run_config(request->policy->config, kept, PURPOSE);
    const char *place = workspace_root_in_sandbox(request->workspace);
    g_autofree char *tree = g_build_filename(dir, LAYER_TREE, NULL);
    g_autofree char *cache = g_build_filename(dir, LAYER_CACHE, NULL);
    g_autofree char *program = g_strndup(command, strcspn(command, " \t\n"));
    g_autoptr(MountPlan) mounts = mount_plan_new();
    mount_plan_add(mounts, MOUNT_WRITABLE, place, tree);
    mount_plan_add(mounts, MOUNT_WRITABLE, INSIDE_CACHE, cache);
    Isolation isolation;
    if (!isolation_settle(request->policy->config, &isolation, error))
        return NULL;
    Launch launch = {MODE_SETUP,
                     {.command = (char **)GIT_ARGS("/bin/sh", "-ec", command)},
                     request->credentials,
                     .internal = {config, mounts, place, dir, strchr(program, '/') ? "sh" : program,
                                  request->workspace, &isolation,
                                  .private_registries = recipe->registries}};
    const Observer *observer = request->observer;
    observer_busy(observer, "running the setup");
    g_autoptr(Record) record = request->execute(request->state, &launch, observer, error);
    observer_busy(observer, NULL);
    if (!record)
        return NULL;
    const char *id = record->id;
    g_autofree char *log_path = state_run_path(request->state, id, RUN_OUTPUT);
    AUTO_CLOSE int log_fd = open(log_path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) details = g_string_new(NULL);
    internal_run_quote_tail(details, log_fd);
    for (guint i = 0; i < recipe->registries->left->len; i++)
        g_string_append_printf(details, "\nleft out: %s",
                               (char *)recipe->registries->left->pdata[i]);
    g_string_append_printf(
        details,
        "\n"
        "the setup sees only manifests, lockfiles and the files that `setup.inputs` lists\n"
        "for details: postern log %s, postern show %s\n"
        "to run without the setup: --setup none",
        id, id);
    return internal_run_check_success(record, "the command", details->str, error) ? g_strdup(id)
                                                                                  : NULL;
}

static json_t *build(const SetupRequest *request, const char *dir, const Recipe *recipe,
                     GError **error)
{
    g_autofree char *id = layer_begin(dir, request->workspace, recipe->inputs, recipe->tag, error)
                              ? run_command(request, dir, recipe, error)
                              : NULL;
    g_autoptr(json_t) more = json_pack("{s:s*}", "run", id);
    cache_note_growth(request->state);
    return id ? layer_finish(dir, request->workspace, more, error) : NULL;
}

bool setup_provide(const SetupRequest *request, Record *record, GError **error)
{
    g_autoptr(GPtrArray) commands = own_settings(request, KEY_SETUP_RUN, request->earlier_commands);
    const char *command = commands->len > 0 ? commands->pdata[commands->len - 1] : "none";
    if (g_str_equal(command, "none"))
        return true;
    g_auto(GStrv) patterns = list_patterns(request, command);
    g_autoptr(BasePolicy) base = base_policy_open(request->state, request->workspace, error);
    g_autoptr(GString) inputs = base ? base_policy_setup_inputs(base, patterns, error) : NULL;
    g_auto(Rootfs) root = {0};
    if (!inputs || !root_store_open(request->state, request->credentials->private_dir,
                                    request->policy->config, NULL, &root, error))
        return fail_prefix(error, "setup: ");
    g_autofree char *tag = base_policy_setup_tag(base);
    g_autoptr(PrivateRegistries) registries =
        registry_logins_for_setup(request->policy, request->credentials, error);
    Recipe recipe = {command, span_of_string(inputs), tag, registries};
    g_autofree char *key = registries ? make_key(request, &recipe, &root, error) : NULL;
    if (!key)
        return fail_prefix(error, "setup: ");
    g_autofree char *dir = cache_path(request->state, CACHE_LAYERS, key);
    g_autofree char *own_dir = scratch_path(request->scratch, SCRATCH_LAYER);
    /* If several runs need the layer, one builds it and the others wait. */
    AUTO_CLOSE int lock = file_make_dirs(dir, error) ? file_lock(dir, LOCK_EX, error) : -1;
    g_autoptr(json_t) layer =
        lock < 0 ? NULL
                 : layer_read(dir) ?: build(request, dir, &recipe, error);
    if (!layer || !layer_attach(dir, layer, request->workspace, own_dir, error))
        return fail_prefix(error, "setup: ");
    futimens(lock, NULL);
    /* A .gitignore is not an input, so the user may have fixed it since the layer was built. Check
     * again before warning. */
    g_autofree char *unignored = json_get_string(layer, "unignored")
                                     ? layer_find_unignored(dir, layer, request->workspace)
                                     : NULL;
    if (unignored)
        g_ptr_array_add(
            request->policy->warnings,
            g_strdup_printf("the setup makes %s, which git does not ignore; what the run writes "
                            "there is left out of its change, so add it to .gitignore",
                            unignored));
    json_object_del(layer, "unignored");
    json_object_update_new(layer,
                           json_pack("{s:s, s:o}", "key", key, "command", json_text(command)));
    codec_set_json(&record->setup, g_steal_pointer(&layer));
    return true;
}

void setup_add_mounts(const char *state, const Scratch *scratch, const Workspace *workspace,
                      const Record *record, const char *cache, MountPlan *plan)
{
    const json_t *layer = record->setup;
    if (!layer)
        return;
    g_autofree char *dir = cache_path(state, CACHE_LAYERS, json_get_string(layer, "key"));
    g_autofree char *own_dir = scratch_path(scratch, SCRATCH_LAYER);
    layer_add_mounts(dir, layer, workspace, own_dir, cache, plan);
}
