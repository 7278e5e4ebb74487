/* `postern repo` and `postern gc`, which manage the cache. `repo` keeps a list of "warm"
 * repositories, which are fetched, checked out and set up before any run needs them. `gc`
 * removes what the cache no longer needs. */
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

typedef enum {
    VERB_ADD,
    VERB_UPDATE,
    VERB_LS,
    VERB_RM,
} Verb;

static const VerbSyntax verbs[] = {
    [VERB_ADD] = {"add", 1},
    [VERB_UPDATE] = {"update", 0},
    [VERB_LS] = {"ls", 0},
    [VERB_RM] = {"rm", 1},
    {NULL},
};

typedef struct {
    SettingWords words;
    char *config_path;
    char *every;
    gboolean all;
    gboolean json;
    Progress progress;
    char *state;
    Config *flags;  /* only the settings from the command line */
    Config *config; /* the user's config file, with those settings */
} CacheCommand;

static void cache_command_clear(CacheCommand *cache)
{
    setting_words_clear(&cache->words);
    g_free(cache->config_path);
    g_free(cache->every);
    g_free(cache->state);
    config_free(cache->flags);
    config_free(cache->config);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CacheCommand, cache_command_clear)

/* Prints and clears the error, and returns false. */
static bool print_error(GError **error)
{
    term_say("%s", (*error)->message);
    g_clear_error(error);
    return false;
}

static bool cache_command_open(CacheCommand *cache)
{
    g_autoptr(GError) error = NULL;
    progress_init(&cache->progress, false);
    cache->flags = setting_words_read(&cache->words, &error);
    cache->config =
        cache->flags ? operator_config_load(cache->config_path, cache->flags, &error) : NULL;
    return cache->config ? (cache->state = progress_open_state(&cache->progress)) != NULL
                         : print_error(&error);
}

static bool warm(const CacheCommand *cache, const char *word)
{
    g_autoptr(GError) error = NULL;
    Launch launch = {MODE_COMMAND,
                     {.command = (char *[]){NULL},
                      .repos = (char *[]){(char *)word, NULL},
                      .config_path = cache->config_path,
                      .settings = cache->flags},
                     &local_credentials};
    g_autoptr(Record) record =
        run_warm_cache(cache->state, &launch, &cache->progress.observer, &error);
    if (!record)
        return fail_prefix(&error, "%s: ", word) || print_error(&error);
    const RunRepository *repository = &record->repository;
    const char *path = repository->path;
    const char *name = repository->mirror_of ?: path;
    g_autoptr(json_t) entry = json_pack(
        "{s:s?, s:s?, s:s?, s:s?, s:o}", "repository", name, "path", path, "head", repository->head,
        "layer", json_get_string(record->setup, "key"), "updated", record_now());
    if (!path)
        error_set(
            &error,
            "runs with your configured profile have no repository, so there is nothing to prepare");
    if (error || !warm_list_change(cache->state, path, entry, &error))
        return fail_prefix(&error, "%s: ", word) || print_error(&error);
    term_say("%s is warm at %.10s%s", name, repository->head ?: "its start",
             record->setup ? ", with its setup" : "");
    cache_trim_if_due(cache->state, cache->config, &cache->progress.observer);
    return true;
}

static bool forget(const CacheCommand *cache, const char *word)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) settings = forge_settings(cache->config, NULL);
    const char *host = forge_host(&(Forge){settings});
    g_autofree char *dir = NULL, *url = NULL;
    mirror_locate(word, host, &dir, &url, NULL);
    g_autoptr(Repository) repository = dir ? repository_open(dir, NULL) : NULL;
    const char *local = repository ? repository->root : dir ?: word;
    g_autofree char *path = url ? mirror_path(cache->state, host, url) : g_strdup(local);
    return warm_list_change(cache->state, path, NULL, &error) || print_error(&error);
}

static bool list(const CacheCommand *cache)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) all = warm_list_load(cache->state, &error);
    if (all && cache->json)
        term_print_json(all);
    for (size_t i = 0; !cache->json && i < json_array_size(all); i++) {
        const json_t *each = json_array_get(all, i);
        term_print(stdout, STYLE_BOLD, "%s", json_get_string(each, "repository"));
        term_print(stdout, STYLE_DIM, "  %.10s  %s%s", json_get_string(each, "head") ?: "-",
                   json_get_text(each, "updated"),
                   json_get_string(each, "layer") ? "  with its setup" : "");
        term_end_line(stdout);
    }
    return all || print_error(&error);
}

static bool update(const CacheCommand *cache)
{
    g_autoptr(GError) error = NULL;
    uint64_t pause_ms = 0;
    if (cache->every && !units_parse_duration(cache->every, &pause_ms, &error))
        return fail_prefix(&error, "--every: ") || print_error(&error);
    for (;; g_usleep(pause_ms * 1000)) {
        g_autoptr(json_t) all = warm_list_load(cache->state, &error);
        bool done = all || print_error(&error);
        for (size_t i = 0; i < json_array_size(all); i++)
            done &= warm(cache, json_get_string(json_array_get(all, i), "repository"));
        if (!pause_ms)
            return done;
    }
}

int command_repo(char ***argv)
{
    g_auto(CacheCommand) cache = {0};
    const GOptionArg one = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"every", 0, 0, one, &cache.every,
         "For update: repeat for ever, with this pause between rounds", "5m"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &cache.json, "For ls: print a JSON array", NULL},
        {"config", 0, 0, one, &cache.config_path, "Read this, not your config.yaml", "FILE"},
        FORGE_FLAGS(&cache.words),
        {NULL}};
    if (!command_parse(
            argv, "add PATH|URL|OWNER/NAME | update | ls | rm REPOSITORY",
            "Keeps repositories fetched, checked out and set up, so that their runs start sooner.",
            entries))
        return EXIT_USAGE;
    int verb = command_match_verb(*argv, verbs);
    if (verb < 0) {
        term_say("usage: postern repo add REPOSITORY, update, ls or rm REPOSITORY");
        return EXIT_USAGE;
    }
    if (!cache_command_open(&cache))
        return EXIT_USAGE;
    if (verb == VERB_ADD || verb == VERB_RM)
        return !(verb == VERB_ADD ? warm : forget)(&cache, (*argv)[2]);
    return !(verb == VERB_LS ? list : update)(&cache);
}

int command_gc(char ***argv)
{
    g_auto(CacheCommand) cache = {0};
    const GOptionEntry entries[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &cache.all, "Remove everything that is not in use", NULL},
        setting_flag(&cache.words, KEY_CACHE_SIZE, "Trim the cache to this size", "20G"),
        {"json", 0, 0, G_OPTION_ARG_NONE, &cache.json, "Print what was removed, as JSON", NULL},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &cache.config_path,
         "Read this, not your config.yaml", "FILE"},
        {NULL}};
    if (!command_parse(
            argv, "",
            "Trims the cache of cloned repositories, checkouts and the results of --setup.",
            entries) ||
        !cache_command_open(&cache))
        return EXIT_USAGE;
    if ((*argv)[1]) {
        term_say("`postern gc` takes only options; to remove a run: postern rm");
        return EXIT_USAGE;
    }
    uint64_t limit = config_number(cache.config, KEY_CACHE_SIZE) ?: CACHE_DEFAULT_BYTES;
    uint64_t most = cache.all ? 0 : limit;
    g_autoptr(GError) error = NULL;
    cache.progress.observer.busy(&cache.progress, "trimming the cache");
    g_autoptr(json_t) result = cache_trim(cache.state, most, true, &error);
    cache.progress.observer.busy(&cache.progress, NULL);
    if (!result)
        return !print_error(&error);
    uint64_t before = (uint64_t)json_get_integer(result, "before"),
             after = (uint64_t)json_get_integer(result, "after");
    g_autofree char *freed = units_format_size(before - after), *left = units_format_size(after);
    if (cache.json)
        term_print_json(result);
    else
        term_say("removed %s, and the cache has %s%s", freed, left,
                 after > most ? "\nwhat remains is needed by runs, threads and `postern repo`"
                              : "");
    return 0;
}
