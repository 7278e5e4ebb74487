#include "publish/publisher.h"

#include "base/git.h"
#include "change/commits/signing.h"
#include "policy/forge/remote.h"
#include "state/ledger.h"

#define MOVED "someone else has moved the branch"

enum {
    SURVEY_LIFE_US = 60 * G_USEC_PER_SEC,
    ATTEMPTS = 2, /* a second follows only once the remote is seen not to have the first */
};

static const char *run_id(const Publisher *publisher)
{
    return publisher->options.record->id;
}

Publisher *publisher_new(const PublisherOptions *options, GError **error)
{
    g_autoptr(Publisher) publisher = g_new(Publisher, 1);
    *publisher = (Publisher){*options};
    return remote_check_branch(span_of(options->branch), error) &&
                   (!options->base || remote_check_branch(span_of(options->base), error)) &&
                   destination_find(&publisher->destination, &options->record->repository,
                                    options->remote, error) &&
                   (publisher->repo = push_repo_new(options->forge, &publisher->destination,
                                                    options->record, options->dir, error))
               ? g_steal_pointer(&publisher)
               : NULL;
}

void publisher_free(Publisher *publisher)
{
    if (!publisher)
        return;
    g_clear_pointer(&publisher->repo, push_repo_free);
    destination_clear(&publisher->destination);
    json_decref(publisher->ledger);
    g_free(publisher->base);
    g_free(publisher);
}

bool publisher_save(const Publisher *publisher, GError **error)
{
    return ledger_save(publisher->options.state, run_id(publisher), publisher->ledger, error);
}

/* The entry `back` places from the newest, if it was sent to this branch; else NULL. */
static json_t *sent_entry(const Publisher *publisher, size_t back)
{
    const json_t *pushes = json_object_get(publisher->ledger, "pushes");
    json_t *entry = json_array_get(pushes, json_array_size(pushes) - 1 - back);
    return json_is_true(json_object_get(entry, "sent")) &&
                   g_strcmp0(json_get_string(entry, "remote"), publisher->destination.shown) == 0 &&
                   g_strcmp0(json_get_string(entry, "branch"), publisher->options.branch) == 0
               ? entry
               : NULL;
}

static size_t entry_count(const Publisher *publisher)
{
    return json_array_size(json_object_get(publisher->ledger, "pushes"));
}

static const char *branch_head(const Publisher *publisher)
{
    return push_repo_head(publisher->repo, publisher->options.branch);
}

/* A branch that is still where it was also contains the tip of a push that would rewind it. */
static bool has_landed(const Publisher *publisher, const json_t *entry)
{
    const PushRepo *repo = publisher->repo;
    const char *head = branch_head(publisher), *old = json_get_string(entry, "old"),
               *sent = json_get_text(entry, "new");
    return g_strcmp0(head, sent) == 0 ||
           (push_repo_contains(repo, head, sent) &&
            !(old && push_repo_contains(repo, head, old) && push_repo_contains(repo, old, sent)));
}

/* A push that seemed lost may still land, so the newest is looked at again even if it is settled.
 */
static bool settle(const Publisher *publisher, GError **error)
{
    const char *head = branch_head(publisher);
    for (size_t back = 0; back < entry_count(publisher); back++) {
        json_t *entry = sent_entry(publisher, back);
        if (!entry)
            continue;
        bool is_unknown = effect_outcome(entry) == OUTCOME_UNKNOWN;
        if (!is_unknown && effect_outcome(entry) != OUTCOME_NOT_FORWARDED)
            return true;
        g_autofree char *reason = g_strdup(json_get_string(entry, "reason"));
        if (has_landed(publisher, entry))
            effect_conclude(entry, OUTCOME_ACCEPTED, NULL);
        else if (is_unknown && g_strcmp0(head, json_get_string(entry, "old")) == 0)
            effect_conclude(entry, OUTCOME_NOT_FORWARDED, reason);
        else if (is_unknown)
            effect_conclude(entry, OUTCOME_REJECTED, MOVED);
        return publisher_save(publisher, error);
    }
    return true;
}

/* A bare repository that was made by hand may name a default branch that it lacks. */
static bool choose_base(Publisher *publisher, const char *started_on, GError **error)
{
    const PushRepo *repo = publisher->repo;
    const char *branch = publisher->options.branch, *given = publisher->options.base;
    const char *named = push_repo_default_branch(repo);
    const char *const *usual = GIT_ARGS("main", "master");
    if (named ? g_str_equal(branch, named) : g_strv_contains(usual, branch)) {
        error_set_as(ERROR_CONFLICT, error,
                     "%s is the default branch, which a run never writes (rule default_branch)",
                     branch);
        return false;
    }
    const char *choices[] = {given, started_on, named, usual[0], usual[1]};
    g_clear_pointer(&publisher->base, g_free);
    for (size_t i = 0; !publisher->base && i < (given ? 1 : G_N_ELEMENTS(choices)); i++)
        if (push_repo_head(repo, choices[i]) && !g_str_equal(choices[i], branch))
            publisher->base = g_strdup(choices[i]);
    return publisher->base ||
           fail(error, "%s has no branch %s to start from; push that yourself first",
                publisher->destination.shown, given ?: started_on ?: usual[0]);
}

static bool read_remote(Publisher *publisher, GError **error)
{
    const char *started_on = publisher->options.record->repository.branch;
    g_autoptr(json_t) branches = json_pack("[s, s*, s*, s, s]", publisher->options.branch,
                                           publisher->options.base, started_on, "main", "master");
    return push_repo_survey(publisher->repo, branches, error) && settle(publisher, error) &&
           choose_base(publisher, started_on, error);
}

/* The clerk writes to the same ledger between pushes. */
static bool load_ledger(Publisher *publisher, GError **error)
{
    json_decref(publisher->ledger);
    publisher->ledger = ledger_load(publisher->options.state, run_id(publisher), error);
    return publisher->ledger != NULL;
}

bool publisher_survey(Publisher *publisher, GError **error)
{
    bool read = load_ledger(publisher, error) && read_remote(publisher, error);
    publisher->fresh_until_us = read ? g_get_monotonic_time() + SURVEY_LIFE_US : 0;
    return read;
}

/* Git asks for the refs just before it pushes, and the lease covers what happens in between. */
static bool catch_up(Publisher *publisher, const Push *push, GError **error)
{
    bool is_fresh = g_get_monotonic_time() < publisher->fresh_until_us &&
                    (!push->from_door || g_strcmp0(push->old_id, branch_head(publisher)) == 0);
    publisher->fresh_until_us = 0;
    return load_ledger(publisher, error) && (is_fresh || read_remote(publisher, error));
}

const json_t *publisher_last_accepted(const Publisher *publisher)
{
    for (size_t back = 0; back < entry_count(publisher); back++)
        if (effect_outcome(sent_entry(publisher, back)) == OUTCOME_ACCEPTED)
            return sent_entry(publisher, back);
    return NULL;
}

/* The newest commit on the branch that this run did not put there. A tip must keep it. */
static const char *find_floor(const Publisher *publisher)
{
    const json_t *last = publisher_last_accepted(publisher);
    const char *head = branch_head(publisher);
    return last && g_strcmp0(json_get_string(last, "new"), head) == 0
               ? json_get_string(last, "floor")
               : head;
}

static bool give_up(const Publisher *publisher, json_t *entry, EffectOutcome outcome, int code,
                    const char *reason, GError **error)
{
    g_autofree char *kept = g_strdup(reason);
    effect_conclude(entry, outcome, kept);
    if (publisher_save(publisher, error))
        g_set_error_literal(error, POSTERN_ERROR, code, kept);
    return false;
}

static bool ask(const Publisher *publisher, const json_t *entry, const json_t *changes,
                GError **error)
{
    g_autofree char *what =
        g_strdup_printf("push %s to %s of %s", json_get_string(entry, "new"),
                        publisher->options.branch, publisher->destination.shown);
    g_autoptr(GString) input = g_string_new(NULL);
    g_string_printf(input, "the branch is at %s\n", json_get_string(entry, "old") ?: "nothing yet");
    const json_t *files = json_object_get(changes, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        g_string_append_printf(input, "%s %.300s\n",
                               json_get_string(json_array_get(files, i), "status"),
                               json_get_string(json_array_get(files, i), "path"));
    return approval_await(publisher->options.approvals, "push", what, input->str,
                          publisher->options.forge->stop_fd, error);
}

/* Makes the signed tip the one to push. What the branch has already stays as it is. */
static bool sign(const Publisher *publisher, const Push *push, json_t *entry, GError **error)
{
    const PushRepo *repo = publisher->repo;
    const RunRepository *repository = &publisher->options.record->repository;
    Signing signing = {
        .user_dir = publisher->destination.user_dir,
        .git = push_repo_git(repo),
        .tip = push->tip,
        .stops = GIT_ARGS(push->from ?: repository->base, push_repo_head(repo, publisher->base)),
        .delivered = branch_head(publisher)};
    g_autoptr(GError) cause = NULL;
    g_autofree char *tip = signing_sign(&signing, &cause);
    if (!tip)
        return give_up(publisher, entry, OUTCOME_NOT_FORWARDED, 0, cause->message, error);
    json_object_set_new(entry, "new", json_string(tip));
    return true;
}

static bool admit(const Publisher *publisher, const Push *push, json_t *entry, GError **error)
{
    const char *floor = find_floor(publisher);
    if (push->from_door && g_strcmp0(push->old_id, branch_head(publisher)) != 0)
        return give_up(publisher, entry, OUTCOME_REJECTED, ERROR_CONFLICT, MOVED "; fetch it first",
                       error);
    g_auto(GateResult) result = {0};
    push_repo_judge(
        publisher->repo,
        &(Candidate){
            push_repo_head(publisher->repo, publisher->base), publisher->options.branch, floor,
            push->tip, push->pack_fd, publisher->options.secrets, publisher->options.approvals,
            push->from_door ? NULL : json_object_get(publisher->options.record->gate, "approved")},
        &result);
    json_object_set(entry, "gate", result.report);
    for (const char *const *key = GIT_ARGS("commits", "file_count", "insertions", "deletions");
         *key; key++)
        json_object_set(entry, *key, json_object_get(result.changes, *key));
    if (result.verdict == GATE_ERROR) {
        g_autofree char *reason = g_strconcat(
            "the gate could not finish: ", json_get_string(result.report, "error"), NULL);
        return give_up(publisher, entry, OUTCOME_NOT_FORWARDED, 0, reason, error);
    }
    if (result.verdict == GATE_REFUSE) {
        const json_t *first = json_array_get(json_object_get(result.report, "findings"), 0);
        g_autofree char *reason =
            g_strconcat("the gate refused it: ", json_get_string(first, "code"), NULL);
        return give_up(publisher, entry, OUTCOME_NOT_FORWARDED, ERROR_REFUSED, reason, error);
    }
    /* Beside the remote's branch a change may look harmless. Only an approval lifts a refusal. */
    const json_t *verdict = publisher->options.record->gate;
    if (!push->from_door && gate_report_verdict(verdict) == GATE_REFUSE &&
        !json_object_get(result.report, "approved"))
        return give_up(publisher, entry, OUTCOME_NOT_FORWARDED, ERROR_REFUSED,
                       "the gate refused it when the run ended", error);
    if (!push->from_door && !sign(publisher, push, entry, error))
        return false;
    const char *tip = json_get_string(entry, "new");
    if (floor && !push_repo_contains(publisher->repo, tip, floor))
        return give_up(publisher, entry, OUTCOME_REJECTED, ERROR_CONFLICT,
                       "the branch has commits that are not this run's, and they would be lost "
                       "(rule no_rewrite)",
                       error);
    const json_t *last = publisher_last_accepted(publisher);
    if (!push->from_door && g_strcmp0(json_get_string(last, "via"), "door") == 0 &&
        branch_head(publisher) &&
        !push_repo_contains(publisher->repo, tip, json_get_string(last, "new")))
        return give_up(publisher, entry, OUTCOME_REJECTED, ERROR_CONFLICT,
                       "the run pushed commits that it did not end on, and they would be lost "
                       "(rule no_rewrite); publish to another branch",
                       error);
    g_autoptr(GError) denial = NULL;
    if (publisher->options.asks && !ask(publisher, entry, result.changes, &denial))
        return give_up(publisher, entry, OUTCOME_NOT_FORWARDED, ERROR_DENIED, denial->message,
                       error);
    json_object_set_new(entry, "floor", floor ? json_string(floor) : json_null());
    return true;
}

/* Leaves the entry unknown only if the remote cannot be read afterwards. */
static bool send_once(Publisher *publisher, json_t *entry, bool *may_repeat, GError **error)
{
    const PublisherOptions *options = &publisher->options;
    g_autoptr(GError) cause = NULL;
    if (options->is_allowed && !options->is_allowed(options->data, &cause))
        return give_up(publisher, entry, OUTCOME_NOT_FORWARDED, ERROR_DENIED, cause->message,
                       error);
    json_object_set_new(entry, "sent", json_true());
    effect_conclude(entry, OUTCOME_UNKNOWN, NULL);
    if (!publisher_save(publisher, error))
        return false;
    g_autoptr(json_t) answer =
        push_repo_push(publisher->repo, options->branch, json_get_string(entry, "old"),
                       json_get_string(entry, "new"), &cause);
    const char *reason = answer ? json_get_string(answer, "reason") : cause->message;
    if (effect_outcome(answer) == OUTCOME_ACCEPTED) {
        effect_conclude(entry, OUTCOME_ACCEPTED, NULL);
        *may_repeat = false;
        return publisher_save(publisher, error);
    }
    /* Even a rejection is checked: it may be an earlier attempt of ours that got there first. */
    effect_conclude(entry, OUTCOME_UNKNOWN, reason);
    if (!publisher_save(publisher, error))
        return false;
    if (!read_remote(publisher, error))
        return fail_prefix(error, "it is not known whether the push arrived; ");
    if (effect_outcome(answer) == OUTCOME_REJECTED &&
        effect_outcome(entry) == OUTCOME_NOT_FORWARDED)
        return give_up(publisher, entry, OUTCOME_REJECTED, ERROR_CONFLICT, reason, error);
    *may_repeat = effect_outcome(entry) == OUTCOME_NOT_FORWARDED &&
                  !json_is_true(json_object_get(answer, "final"));
    return true;
}

/* A signed tip has another id each time, so the change set that it was made from counts too. */
static bool was_accepted(const Publisher *publisher, const Push *push)
{
    const json_t *last = publisher_last_accepted(publisher);
    return g_strcmp0(json_get_string(last, "new"), push->tip) == 0 ||
           (push->change_set &&
            g_strcmp0(json_get_string(last, "change_set"), push->change_set) == 0);
}

bool publisher_push(Publisher *publisher, const Push *push, const json_t **report, GError **error)
{
    if (!catch_up(publisher, push, error))
        return false;
    /* What others have done with the branch since is theirs to have done. */
    if (!push->from_door && was_accepted(publisher, push))
        return true;
    json_t *entry =
        ledger_add(publisher->ledger, "pushes",
                   json_pack("{s:s*, s:s, s:s, s:s?, s:s, s:s, s:b}", "change_set",
                             push->change_set, "remote", publisher->destination.shown, "branch",
                             publisher->options.branch, "old", branch_head(publisher), "new",
                             push->tip, "via", push->from_door ? "door" : "publish", "sent", false),
                   error);
    if (!entry)
        return false;
    bool admitted = admit(publisher, push, entry, error);
    *report = json_object_get(entry, "gate");
    if (!admitted)
        return false;
    bool may_repeat = true;
    for (unsigned attempt = 0; attempt < ATTEMPTS && may_repeat; attempt++)
        if (!send_once(publisher, entry, &may_repeat, error))
            return false;
    if (effect_outcome(entry) == OUTCOME_ACCEPTED)
        return true;
    bool rejected = effect_outcome(entry) == OUTCOME_REJECTED;
    g_set_error(error, POSTERN_ERROR, rejected ? ERROR_CONFLICT : 0, "%s%s",
                rejected ? "" : "the push did not arrive: ", json_get_text(entry, "reason"));
    return false;
}
