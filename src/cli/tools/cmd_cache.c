/* postern repo and gc. */
#include "base/units.h"
#include "cache/cache.h"
#include "cache/mirror.h"
#include "cache/warm_list.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/setting_flags.h"
#include "credentials/local_source.h"
#include "run/plan/run_policy.h"
#include "run/run.h"
#include "state/record_file.h"
#include "term/print.h"

typedef struct {
    SettingWords words;
    char *config_path;
    char *every;
    gboolean all;
    gboolean json;
    Progress progress;
    char *state;
    Config *flags;
    Config *config;
} Job;

static void job_clear(Job *job)
{
    setting_words_clear(&job->words);
    g_free(job->config_path);
    g_free(job->every);
    g_free(job->state);
    config_free(job->flags);
    config_free(job->config);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static bool complain(GError **error)
{
    term_say("%s", (*error)->message);
    g_clear_error(error);
    return false;
}

static bool job_open(Job *job)
{
    g_autoptr(GError) error = NULL;
    progress_init(&job->progress, false);
    job->flags = setting_words_read(&job->words, &error);
    job->config = job->flags ? operator_config_load(job->config_path, job->flags, &error) : NULL;
    return job->config ? (job->state = progress_open_state(&job->progress)) != NULL
                       : complain(&error);
}

static bool warm(const Job *job, const char *word)
{
    g_autoptr(GError) error = NULL;
    Launch launch = {MODE_COMMAND,
                     {.command = (char *[]){NULL},
                      .repos = (char *[]){(char *)word, NULL},
                      .config_path = job->config_path,
                      .settings = job->flags},
                     &local_credentials};
    g_autoptr(Record) record = run_warm(job->state, &launch, &job->progress.observer, &error);
    if (!record)
        return fail_prefix(&error, "%s: ", word) || complain(&error);
    const RunRepository *repository = &record->repository;
    const char *path = repository->path;
    const char *name = repository->mirror_of ?: path;
    g_autoptr(json_t) entry = json_pack(
        "{s:s?, s:s?, s:s?, s:s?, s:o}", "repository", name, "path", path, "head", repository->head,
        "layer", json_get_string(record->setup, "key"), "updated", record_now());
    if (!path)
        error_set(&error, "a run of your profile has no repository");
    if (error || !warm_list_change(job->state, path, entry, &error))
        return fail_prefix(&error, "%s: ", word) || complain(&error);
    term_say("%s is warm at %.10s%s", name, repository->head ?: "its start",
             record->setup ? ", with its setup" : "");
    cache_trim_if_due(job->state, job->config, &job->progress.observer);
    return true;
}

static bool forget(const Job *job, const char *word)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) settings = forge_settings(job->config, NULL);
    const char *host = forge_host(&(Forge){settings});
    g_autofree char *dir = NULL, *url = NULL;
    mirror_locate(word, host, &dir, &url, NULL);
    g_autoptr(Repository) repository = dir ? repository_open(dir, NULL) : NULL;
    g_autofree char *path = url ? mirror_path(job->state, host, url) : g_strdup(repository ? repository->root : dir ?: word);
    return warm_list_change(job->state, path, NULL, &error) || complain(&error);
}

static bool list(const Job *job)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) all = warm_list_load(job->state, &error);
    if (all && job->json)
        term_print_json(all);
    for (size_t i = 0; !job->json && i < json_array_size(all); i++) {
        const json_t *each = json_array_get(all, i);
        term_print(stdout, STYLE_BOLD, "%s", json_get_string(each, "repository"));
        term_print(stdout, STYLE_DIM, "  %.10s  %s%s", json_get_string(each, "head") ?: "-",
                   json_get_text(each, "updated"),
                   json_get_string(each, "layer") ? "  with its setup" : "");
        term_end_line(stdout);
    }
    return all || complain(&error);
}

static bool update(const Job *job)
{
    g_autoptr(GError) error = NULL;
    uint64_t pause_ms = 0;
    if (job->every && !units_parse_duration(job->every, &pause_ms, &error))
        return fail_prefix(&error, "--every: ") || complain(&error);
    for (;; g_usleep(pause_ms * 1000)) {
        g_autoptr(json_t) all = warm_list_load(job->state, &error);
        bool done = all || complain(&error);
        for (size_t i = 0; i < json_array_size(all); i++)
            done &= warm(job, json_get_string(json_array_get(all, i), "repository"));
        if (!pause_ms)
            return done;
    }
}

int command_repo(char ***argv)
{
    g_auto(Job) job = {0};
    const GOptionArg one = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"every", 0, 0, one, &job.every, "For update: go on, with this pause", "5m"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &job.json, "For ls: print an array", NULL},
        {"config", 0, 0, one, &job.config_path, "Read this, not your config.yaml", "FILE"},
        FORGE_FLAGS(&job.words),
        {NULL}};
    if (!command_parse(argv, "add PATH|URL|OWNER/NAME | update | ls | rm REPOSITORY",
                       "Keeps repositories fetched, checked out and set up, ahead of their runs.",
                       entries))
        return EXIT_USAGE;
    const char *verb = (*argv)[1] ?: "";
    bool takes_name = g_str_equal(verb, "add") || g_str_equal(verb, "rm");
    if ((!takes_name && !g_str_equal(verb, "ls") && !g_str_equal(verb, "update")) ||
        g_strv_length(*argv) != 2U + takes_name) {
        term_say("usage: postern repo add REPOSITORY, update, ls or rm REPOSITORY");
        return EXIT_USAGE;
    }
    if (!job_open(&job))
        return EXIT_USAGE;
    if (takes_name)
        return !(g_str_equal(verb, "add") ? warm : forget)(&job, (*argv)[2]);
    return !(g_str_equal(verb, "ls") ? list : update)(&job);
}

int command_gc(char ***argv)
{
    g_auto(Job) job = {0};
    const GOptionEntry entries[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &job.all, "Remove all that nothing needs", NULL},
        setting_flag(&job.words, KEY_CACHE_SIZE, "Keep no more than this", "20G"),
        {"json", 0, 0, G_OPTION_ARG_NONE, &job.json, "Print what was removed", NULL},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &job.config_path, "Read this, not your config.yaml",
         "FILE"},
        {NULL}};
    if (!command_parse(argv, "", "Trims the cache of mirrors, checkouts and layers.", entries) ||
        !job_open(&job))
        return EXIT_USAGE;
    if ((*argv)[1]) {
        term_say("`postern gc` takes no operand; to remove a run: postern rm");
        return EXIT_USAGE;
    }
    uint64_t most = job.all ? 0 : config_number(job.config, KEY_CACHE_SIZE) ?: CACHE_DEFAULT_BYTES;
    g_autoptr(GError) error = NULL;
    job.progress.observer.busy(&job.progress, "trimming the cache");
    g_autoptr(json_t) result = cache_trim(job.state, most, true, &error);
    job.progress.observer.busy(&job.progress, NULL);
    if (!result)
        return !complain(&error);
    uint64_t before = (uint64_t)json_get_integer(result, "before"),
             after = (uint64_t)json_get_integer(result, "after");
    g_autofree char *freed = units_format_size(before - after), *left = units_format_size(after);
    if (job.json)
        term_print_json(result);
    else
        term_say("removed %s, and the cache has %s%s", freed, left,
                 after > most ? "\nthat is needed by runs, threads and `postern repo`" : "");
    return 0;
}
