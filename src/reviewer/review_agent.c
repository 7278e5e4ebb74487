#include "reviewer/review_agent.h"

#include "base/fd.h"
#include "review/protocol.h"
#include "run/internal_run.h"
#include "run/run.h"
#include "sandbox/identity.h"
#include "state/record_file.h"
#include "workspace/git/bare.h"

#include <fcntl.h>
#include <sys/stat.h>

#define DEFAULT_AGENT "claude"
#define PURPOSE "review"
#define FINDINGS_FILE "findings.json"
#define STDOUT_FILE "stdout"
/* The agent has no terminal and no stream of the user's. */
#define REDIRECT "exec \"$@\" </" REVIEW_PROMPT " >/output/" STDOUT_FILE " 2>/output/stderr"

extern const char data_review_schema[];

static char **preset_command(const json_t *review, const char *model)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_auto(GStrv) words = json_to_strv(json_object_get(review, "command"));
    g_autoptr(json_t) schema = json_parse(span_of(data_review_schema), NULL);
    g_autofree char *compact = json_print(schema, false);
    for (char **word = words; *word; word++)
        g_strv_builder_add(command, g_str_equal(*word, "{{schema}}") ? compact : *word);
    if (model)
        g_strv_builder_add_many(command, json_get_string(review, "model_flag") ?: "--model", model,
                                NULL);
    return g_strv_builder_end(command);
}

bool reviewer_choose(Reviewer *reviewer, const Config *config, char **command, GError **error)
{
    const char *named = config_text(config, KEY_REVIEW_AGENT) ?: config_text(config, KEY_AGENT);
    g_autofree char *name = command[0] ? preset_detect(config, command) : NULL;
    if (!name)
        name = g_strdup(named || command[0] ? named : DEFAULT_AGENT);
    if (name && !(reviewer->preset = preset_named(config, name, error)))
        return false;
    json_t *review = name ? json_object_get(reviewer->preset->spec, "review") : NULL;
    reviewer->hide = json_object_get(review, "hide");
    if (command[0]) {
        reviewer->command = g_strdupv(command);
        reviewer->result = FINDINGS_FILE;
        return true;
    }
    if (!review)
        return fail(error,
                    "the agent %s gives no structured output, so it cannot review; choose "
                    "another with --agent",
                    name);
    reviewer->command = preset_command(review, config_text(config, KEY_REVIEW_MODEL));
    reviewer->result = json_get_string(review, "file") ?: STDOUT_FILE;
    reviewer->member = json_get_text(review, "member");
    return true;
}

void reviewer_clear(Reviewer *reviewer)
{
    g_clear_pointer(&reviewer->preset, preset_free);
    g_strfreev(reviewer->command);
}

static Config *narrow_config(const Reviewer *reviewer, const Config *config)
{
    static const ConfigKey kept[] = {
        KEY_AGENTS,     KEY_CONNECTION,        KEY_MAX_REQUESTS,    KEY_MAX_TOKENS,
        KEY_ISOLATION,  KEY_ISOLATION_MINIMUM, KEY_ISOLATION_TIERS, KEY_ISOLATION_PROFILES,
        KEY_VM_EMULATE, KEY_VM_KERNEL,         KEY_ROOTFS,          KEY_ROOTFS_CEILING,
        KEY_COUNT};
    Config *narrowed = internal_run_config(config, kept, PURPOSE);
    const GPtrArray *mounts = config_all(config, KEY_MOUNTS);
    for (guint i = 0; i < mounts->len; i++)
        if (((const Setting *)mounts->pdata[i])->source == FROM_FLAG)
            config_add(narrowed, mounts->pdata[i]);
    internal_run_set(narrowed, KEY_PROFILE, "review", PURPOSE);
    if (reviewer->preset)
        internal_run_set(narrowed, KEY_AGENT, reviewer->preset->name, PURPOSE);
    return narrowed;
}

/* The run may have left a symlink or a FIFO under that name, so only a regular file is accepted. */
static int open_output(const char *output_dir, const char *name, GError **error)
{
    AUTO_CLOSE int dir_fd = open(output_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int fd = open_beneath(dir_fd, name, O_RDONLY | O_NONBLOCK, NULL);
    struct stat info;
    if (fd >= 0 && fstat(fd, &info) == 0 && S_ISREG(info.st_mode))
        return take_fd(&fd);
    error_set(error,
              "the agent did not write its findings: /output/%s is missing, or is not a plain file",
              name);
    return -1;
}

static bool check_success(const Record *record, const char *output_dir, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    for (const char *const *name = GIT_ARGS("stderr", STDOUT_FILE); *name; name++) {
        AUTO_CLOSE int fd = open_output(output_dir, *name, NULL);
        internal_run_quote_tail(output, fd);
    }
    return internal_run_check_success(record, "the agent", output->str, error);
}

int reviewer_run(const Reviewer *reviewer, const ReviewOptions *options, const char *state,
                 const Config *config, const char *dir, const Observer *observer, char **run_id,
                 GError **error)
{
    g_autofree char *repo_dir = g_build_filename(dir, REVIEW_REPO, NULL);
    g_autofree char *input_dir = g_build_filename(dir, REVIEW_INPUT, NULL);
    g_autofree char *output_dir = g_build_filename(dir, "output", NULL);
    Identity identity;
    if (!identity_choose(&identity, error) || !identity_make_dir(&identity, output_dir, error) ||
        !bare_write(&(BareDir){input_dir, identity.uid, identity.gid}, "schema.json",
                    data_review_schema, error))
        return -1;
    g_autoptr(MountPlan) mounts = mount_plan_new();
    mount_plan_add(mounts, MOUNT_READ_ONLY, "/" REVIEW_REPO, repo_dir);
    mount_plan_add(mounts, MOUNT_READ_ONLY, "/" REVIEW_INPUT, input_dir);
    mount_plan_add(mounts, MOUNT_WRITABLE, "/output", output_dir);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/bin/sh", "-c", REDIRECT, "review", NULL);
    g_strv_builder_addv(builder, (const char **)reviewer->command);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autoptr(Config) narrowed = narrow_config(reviewer, config);
    /* The agent starts outside /repo, so that it does not load settings, hooks or plugins from the
     * code under review. */
    Launch launch = {MODE_REVIEW,
                     {.command = command},
                     options->credentials,
                     options->assignment,
                     .internal = {narrowed, mounts, "/output", output_dir, reviewer->command[0],
                                  .full_config = config}};
    g_autoptr(Record) record = run_execute(state, &launch, observer, error);
    *run_id = record ? g_strdup(record->id) : NULL;
    return record && check_success(record, output_dir, error)
               ? open_output(output_dir, reviewer->result, error)
               : -1;
}
