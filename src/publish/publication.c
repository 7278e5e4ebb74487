#include "publish/publication.h"

#include "base/fd.h"
#include "base/git.h"
#include "change/delivery.h"
#include "credentials/run_secrets.h"
#include "policy/forge/remote.h"
#include "publish/pull_text.h"
#include "state/ledger.h"
#include "state/record_file.h"

bool publication_want(const char *state, const char *id, json_t *wanted, GError **error)
{
    g_autoptr(json_t) ledger = ledger_load(state, id, error);
    if (!ledger)
        return false;
    if (!json_object_get(ledger, "wanted"))
        json_object_set_new(ledger, "wanted", json_object());
    json_object_update(json_object_get(ledger, "wanted"), wanted);
    return ledger_save(state, id, ledger, error);
}

char *publication_default_branch(const char *id)
{
    return g_strconcat("postern/", id, NULL);
}

/* Returns the destination as a Remote, or NULL if it is not on GitHub. */
static Remote *on_github(const Forge *forge, const Destination *destination)
{
    g_autoptr(Remote) remote = strchr(destination->url, ':')
                                   ? remote_parse(destination->url, forge_host(forge), NULL)
                                   : NULL;
    return remote && remote->kind != REMOTE_OTHER ? g_steal_pointer(&remote) : NULL;
}

static bool refuse_pull_request(const Destination *destination, GError **error)
{
    return fail(error,
                "%s is not on GitHub, so no pull request can be opened; for Enterprise Server, set "
                "github.host\nto publish a branch alone: postern publish --no-pr",
                destination->shown);
}

bool publication_check_ready(const PublisherOptions *options, GError **error)
{
    g_autoptr(Publisher) publisher = publisher_new(options, error);
    if (!publisher)
        return false;
    g_autoptr(Remote) remote = on_github(options->forge, &publisher->destination);
    if (!remote)
        return refuse_pull_request(&publisher->destination, error);
    g_autoptr(json_t) grant = forge_ask(
        options->forge, "status", json_pack("{s:[s]}", "repositories", remote->git_url), error);
    for (const char *const *name = GIT_ARGS("contents: write", "pull_requests: write"); *name;
         name++)
        if (json_has_string(json_object_get(grant, "unavailable"), *name))
            return fail(error, "the GitHub App is not granted `%s`, which a pull request needs",
                        *name);
    return grant && publisher_read_remote(publisher, error);
}

/* Whether the run's own settings require an approval for this kind of write. `postern publish`
 * passes no `approvals`, since the person who types it has decided already. */
static bool must_ask(const PublisherOptions *options, const char *write)
{
    const json_t *settings = options->record->settings;
    for (size_t i = 0; options->approvals && i < json_array_size(settings); i++)
        if (g_strcmp0(json_get_string(json_array_get(settings, i), "key"), "ask.forge") == 0 &&
            g_strcmp0(json_get_string(json_array_get(settings, i), "value"), write) == 0)
            return true;
    return false;
}

static bool ask_to_open(const Publisher *publisher, const json_t *text, GError **error)
{
    if (!must_ask(&publisher->options, "pr.create"))
        return true;
    g_autofree char *what =
        g_strdup_printf("open a pull request for %s of %s", publisher->options.branch,
                        publisher->destination.shown);
    g_autofree char *input =
        g_strjoin("\n\n", json_get_string(text, "title"), json_get_string(text, "body"), NULL);
    return approval_await(publisher->options.approvals, "write", what, input, 0, error) ||
           fail_prefix(error, "the branch is published, but not its pull request: ");
}

static bool open_pull_request(Publisher *publisher, const Remote *remote, const json_t *text,
                              const json_t *wanted, GError **error)
{
    json_t *entry = json_pack("{s:s, s:s, s:o}", "branch", publisher->options.branch, "base",
                              publisher->base, "time", record_now());
    effect_conclude(entry, OUTCOME_UNKNOWN, NULL);
    json_object_set_new(publisher->ledger, "pull_request", entry);
    if (!publisher_save(publisher, error))
        return false;
    g_autofree char *body =
        pull_text_add_footer(json_get_string(text, "body"), publisher->options.record->id,
                             publisher_last_accepted(publisher));
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) answer =
        forge_ask(publisher->options.forge, "pull_request",
                  json_pack("{s:s, s:s, s:s, s:O, s:s, s:b, s:s}", "repository", remote->git_url,
                            "branch", publisher->options.branch, "base", publisher->base, "title",
                            json_object_get(text, "title"), "body", body, "draft",
                            json_is_true(json_object_get(wanted, "draft")), "run",
                            publisher->options.record->id),
                  &cause);
    json_object_update(entry, answer);
    if (answer)
        effect_conclude(entry, OUTCOME_ACCEPTED, NULL);
    else
        effect_conclude(entry, cause->code == ERROR_NO_ANSWER ? OUTCOME_UNKNOWN : OUTCOME_REJECTED,
                        cause->message);
    return publisher_save(publisher, error) &&
           (answer ||
            fail(error, "the branch is published, but not its pull request: %s", cause->message));
}

/* Returns the commit to publish. For a run with no change set, that is the last commit that it
 * pushed itself. */
static char *choose_tip(Publisher *publisher, const ChangeSet *changes, const Observer *observer,
                        GError **error)
{
    g_auto(OnHead) commits = {0};
    if ((changes->tip && (!change_set_on_head(changes, &commits, error) ||
                          !push_repo_borrow(publisher->repo, commits.objects_dir, error))) ||
        !publisher_read_remote(publisher, error))
        return NULL;
    if (commits.notice)
        observer_say(observer, NOTICE_WARNING, "%s", commits.notice);
    const char *tip = commits.tip ?: json_get_string(publisher_last_accepted(publisher), "new");
    if (!tip)
        error_set(error, "there is nothing to publish: the run has no change, and pushed nothing "
                         "to the branch that you named");
    else if (!commits.tip && json_get_string(publisher_last_accepted(publisher), "change_set"))
        error_set(error, "the run has no change now, but its branch still has the change that was "
                         "published earlier; close the pull request or delete the branch yourself");
    else
        return g_strdup(tip);
    return NULL;
}

static bool publish(PublisherOptions *options, const ChangeSet *changes, const json_t *wanted,
                    const Observer *observer, GError **error)
{
    g_autoptr(Publisher) publisher = publisher_new(options, error);
    if (!publisher)
        return false;
    g_autoptr(Remote) remote = on_github(options->forge, &publisher->destination);
    const json_t *choice = json_object_get(wanted, "pull_request");
    bool with_pull = choice ? json_is_true(choice) : remote != NULL;
    if (with_pull && !remote)
        return refuse_pull_request(&publisher->destination, error);
    g_autofree char *tip = choose_tip(publisher, changes, observer, error);
    g_auto(GStrv) messages =
        tip ? push_repo_messages(publisher->repo, tip,
                                 push_repo_head(publisher->repo, publisher->base), error)
            : NULL;
    if (!messages)
        return false;
    /* The text is checked before the push, so that a refusal of it leaves nothing half done. */
    g_autoptr(json_t) text =
        with_pull
            ? pull_text_make(options->record, wanted, messages,
                             &(TextContext){remote, options->forge->settings, options->secrets},
                             error)
            : NULL;
    const json_t *report = NULL;
    return (!with_pull || text) &&
           publisher_push(publisher,
                          &(Push){tip, -1, .change_set = changes->tip, .from = changes->from},
                          &report, error) &&
           (!with_pull || (ask_to_open(publisher, text, error) &&
                           open_pull_request(publisher, remote, text, wanted, error)));
}

static bool open_changes(const char *state, Record *record, OpenChanges *opened, GError **error)
{
    bool has_work = record_can_publish(record);
    if (has_work && !record->tip)
        return (opened->scratch = scratch_create(state, error));
    return (has_work || delivery_check_passed(record, error)) &&
           delivery_open(state, record, opened, error);
}

static bool check_was_judged_with_secrets(const Record *record, GError **error)
{
    const char *id = record->id;
    if (!record->secrets_unchecked)
        return true;
    error_set_as(ERROR_REFUSED, error,
                 "run %s was not checked for the secrets that it could read, so it cannot be "
                 "published\nto read it: postern diff %s",
                 id, id);
    return false;
}

/* The commits were searched for the run's secrets when it was judged. New text was not. */
bool publication_load_secrets(const char *state, const Record *record, const json_t *wanted,
                              GPtrArray **secrets, GError **error)
{
    bool has_text = json_get_string(wanted, "title") || json_get_string(wanted, "body");
    return run_secrets_load(state, record, secrets, has_text ? error : NULL) || !has_text ||
           fail_prefix(error, "publish without --title and --body-file, which cannot be checked: ");
}

/* Checks the title and the body first, so that text with a secret in it is never stored. */
static bool store_wanted(const char *state, const char *id, json_t *wanted,
                         const GPtrArray *secrets, GError **error)
{
    const char *title = json_get_string(wanted, "title"), *body = json_get_string(wanted, "body");
    g_autoptr(json_t) text =
        title || body ? pull_text_check(&(TextContext){.secrets = secrets}, title, body, error)
                      : json_object();
    return text && (!wanted || publication_want(state, id, wanted, error));
}

bool publication_make(const char *state, Record *record, json_t *wanted, json_t *settings,
                      const Approvals *approvals, const Observer *observer, GError **error)
{
    const char *id = record->id;
    g_auto(OpenChanges) opened = {0};
    const GPtrArray *given = approvals ? approvals->secrets : NULL;
    g_autoptr(GPtrArray) loaded = NULL;
    if (!check_was_judged_with_secrets(record, error) ||
        !open_changes(state, record, &opened, error) ||
        (!given && !publication_load_secrets(state, record, wanted, &loaded, error)))
        return false;
    const GPtrArray *secrets = given ?: loaded;
    AUTO_CLOSE int lock = ledger_lock(state, id, error);
    g_autoptr(json_t) ledger = lock >= 0 && store_wanted(state, id, wanted, secrets, error)
                                   ? ledger_load(state, id, error)
                                   : NULL;
    if (!ledger)
        return false;
    wanted = json_object_get(ledger, "wanted");
    g_autofree char *default_branch = publication_default_branch(id);
    g_autofree char *dir = scratch_path(opened.scratch, "publication");
    PublisherOptions options = {.state = state,
                                .record = record,
                                .forge = &(Forge){settings, opened.scratch->path},
                                .secrets = secrets,
                                .remote = json_get_string(wanted, "remote") ?: "origin",
                                .branch = json_get_string(wanted, "branch") ?: default_branch,
                                .base = json_get_string(wanted, "base"),
                                .dir = dir,
                                .approvals = approvals};
    options.asks = must_ask(&options, "push");
    observer_busy(observer, "publishing");
    bool done = publish(&options, &opened.changes, wanted, observer, error);
    observer_busy(observer, NULL);
    record_add_ledger_and_approvals(state, record);
    return done;
}
