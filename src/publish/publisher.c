/* A push must take effect at most once and must never lose another person's commits, although
 * Postern can be killed and the network can fail at any point. Each push is an entry in the ledger,
 * with the branch's "old" and "new" commits and an outcome (model/effect.h). The steps are:
 *
 *   1. Read the remote. If the last push that was sent has no final outcome, work it out from
 *      where the branch is now.
 *   2. Admit the push: the gate, signing, the check that no commit is lost, and any approval.
 *   3. Save the entry as sent, with the outcome unknown. Then push, on condition that the branch
 *      is still at "old", so that a push by someone else since step 1 is never overwritten.
 *   4. Unless the remote says that it accepted, read it again as in step 1. Send once more only
 *      if the push is seen not to have arrived.
 *
 * The "floor" is the newest commit on the branch that this run did not put there. The run may
 * rewrite what is above the floor, and every tip must contain the floor. Each entry stores it,
 * since it cannot be told from the branch once the run's own commits are on top. */
#include "publish/publisher.h"

#include "base/git.h"
#include "change/commits/signing.h"
#include "policy/forge/remote.h"
#include "state/ledger.h"

#define MOVED "someone else has moved the branch"

enum {
    FRESH_US = 60 * G_USEC_PER_SEC,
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

/* Whether the entry's push reached the branch. That the branch contains the pushed commit is not
 * enough: if the push was to rewind the branch, the unmoved branch contains that commit too. */
static bool has_landed(const Publisher *publisher, const json_t *entry)
{
    const PushRepo *repo = publisher->repo;
    const char *head = branch_head(publisher), *old = json_get_string(entry, "old"),
               *sent = json_get_text(entry, "new");
    return g_strcmp0(head, sent) == 0 ||
           (push_repo_contains(repo, head, sent) &&
            !(old && push_repo_contains(repo, head, old) && push_repo_contains(repo, old, sent)));
}

/* Gives the last push that was sent its outcome, from where the branch is now. A push that seemed
 * lost may still have arrived later, so one that is marked as not forwarded is looked at again. */
static bool resolve_last_push(const Publisher *publisher, GError **error)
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

/* Refuses to write the default branch, and chooses the branch to merge into: the first that exists
 * of several, since a bare repository that was made by hand may name a default branch that it
 * lacks. */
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
    return push_repo_read_remote(publisher->repo, branches, error) &&
           resolve_last_push(publisher, error) && choose_base(publisher, started_on, error);
}

/* Loads the ledger afresh, since the forge monitor also writes to it between pushes. */
static bool load_ledger(Publisher *publisher, GError **error)
{
    json_decref(publisher->ledger);
    publisher->ledger = ledger_load(publisher->options.state, run_id(publisher), error);
    return publisher->ledger != NULL;
}

bool publisher_read_remote(Publisher *publisher, GError **error)
{
    bool read = load_ledger(publisher, error) && read_remote(publisher, error);
    publisher->fresh_until_us = read ? g_get_monotonic_time() + FRESH_US : 0;
    return read;
}

/* Step 1. Git asks for the refs just before it pushes, so the remote has often been read a moment
 * ago. That reading will do, since the push fails if the branch has moved since. */
static bool read_remote_if_stale(Publisher *publisher, const Push *push, GError **error)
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

/* Returns the floor, or NULL if the branch has no commits but this run's. */
static const char *find_floor(const Publisher *publisher)
{
    const json_t *last = publisher_last_accepted(publisher);
    const char *head = branch_head(publisher);
    return last && g_strcmp0(json_get_string(last, "new"), head) == 0
               ? json_get_string(last, "floor")
               : head;
}

/* Saves the entry with this outcome and reason, sets the error to `code` and `reason`, and returns
 * false. */
static bool fail_push(const Publisher *publisher, json_t *entry, EffectOutcome outcome, int code,
                      const char *reason, GError **error)
{
    g_autofree char *kept = g_strdup(reason);
    effect_conclude(entry, outcome, kept);
    if (publisher_save(publisher, error))
        g_set_error_literal(error, POSTERN_ERROR, code, kept);
    return false;
}

static bool ask_to_push(const Publisher *publisher, const json_t *entry, const json_t *changes,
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

/* Signs the run's commits, and makes the signed tip the one to push. Commits that the branch has
 * already are left as they are. */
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
        return fail_push(publisher, entry, OUTCOME_NOT_FORWARDED, 0, cause->message, error);
    json_object_set_new(entry, "new", json_string(tip));
    return true;
}

/* Runs the gate on what the push would add to the remote, and puts its report in the entry. */
static bool check_gate(const Publisher *publisher, const Push *push, const char *floor,
                       json_t *entry, GateResult *result, GError **error)
{
    const PublisherOptions *options = &publisher->options;
    const json_t *run_report = options->record->gate;
    Candidate candidate = {.base = push_repo_head(publisher->repo, publisher->base),
                           .branch = options->branch,
                           .floor = floor,
                           .tip = push->tip,
                           .pack_fd = push->pack_fd,
                           .secrets = options->secrets,
                           .approvals = options->approvals,
                           .approved =
                               push->from_door ? NULL : json_object_get(run_report, "approved")};
    push_repo_judge(publisher->repo, &candidate, result);
    json_object_set(entry, "gate", result->report);
    for (const char *const *key = GIT_ARGS("commits", "file_count", "insertions", "deletions");
         *key; key++)
        json_object_set(entry, *key, json_object_get(result->changes, *key));
    if (result->verdict == GATE_ERROR) {
        g_autofree char *reason = g_strconcat(
            "the gate could not finish: ", json_get_string(result->report, "error"), NULL);
        return fail_push(publisher, entry, OUTCOME_NOT_FORWARDED, 0, reason, error);
    }
    if (result->verdict == GATE_REFUSE) {
        const json_t *first = json_array_get(json_object_get(result->report, "findings"), 0);
        g_autofree char *reason =
            g_strconcat("the gate refused the push: ", json_get_string(first, "code"), NULL);
        return fail_push(publisher, entry, OUTCOME_NOT_FORWARDED, ERROR_REFUSED, reason, error);
    }
    /* A change that was refused when the run ended may look harmless when it is measured from the
     * remote's branch. Only an approval lifts that refusal. */
    if (!push->from_door && gate_report_verdict(run_report) == GATE_REFUSE &&
        !json_object_get(result->report, "approved"))
        return fail_push(publisher, entry, OUTCOME_NOT_FORWARDED, ERROR_REFUSED,
                         "the gate refused the change when the run ended", error);
    return true;
}

/* A run may rewrite its own commits on the branch, but nobody else's. Nor may publishing its change
 * set drop commits that the run chose to push through the door. */
static bool check_nothing_is_lost(const Publisher *publisher, const Push *push, const char *floor,
                                  json_t *entry, GError **error)
{
    const char *tip = json_get_string(entry, "new");
    if (floor && !push_repo_contains(publisher->repo, tip, floor))
        return fail_push(publisher, entry, OUTCOME_REJECTED, ERROR_CONFLICT,
                         "the branch has commits that are not this run's, and they would be lost "
                         "(rule no_rewrite)",
                         error);
    const json_t *last = publisher_last_accepted(publisher);
    if (!push->from_door && json_member_is(last, "via", "door") && branch_head(publisher) &&
        !push_repo_contains(publisher->repo, tip, json_get_string(last, "new")))
        return fail_push(publisher, entry, OUTCOME_REJECTED, ERROR_CONFLICT,
                         "the run pushed commits that it did not end on, and they would be lost "
                         "(rule no_rewrite); publish to another branch",
                         error);
    return true;
}

/* Step 2. A check that fails has saved its outcome and reason in the entry. */
static bool admit(const Publisher *publisher, const Push *push, json_t *entry, GError **error)
{
    const char *floor = find_floor(publisher);
    if (push->from_door && g_strcmp0(push->old_id, branch_head(publisher)) != 0)
        return fail_push(publisher, entry, OUTCOME_REJECTED, ERROR_CONFLICT,
                         MOVED "; fetch it first", error);
    g_auto(GateResult) result = {0};
    if (!check_gate(publisher, push, floor, entry, &result, error) ||
        (!push->from_door && !sign(publisher, push, entry, error)) ||
        !check_nothing_is_lost(publisher, push, floor, entry, error))
        return false;
    g_autoptr(GError) denial = NULL;
    if (publisher->options.asks && !ask_to_push(publisher, entry, result.changes, &denial))
        return fail_push(publisher, entry, OUTCOME_NOT_FORWARDED, ERROR_DENIED, denial->message,
                         error);
    json_object_set_new(entry, "floor", floor ? json_string(floor) : json_null());
    return true;
}

/* Steps 3 and 4. The outcome stays unknown only if the remote cannot be read afterwards. Sets
 * *may_repeat to whether another attempt is safe and could succeed. */
static bool send_once(Publisher *publisher, json_t *entry, bool *may_repeat, GError **error)
{
    const PublisherOptions *options = &publisher->options;
    g_autoptr(GError) cause = NULL;
    if (options->is_allowed && !options->is_allowed(options->data, &cause))
        return fail_push(publisher, entry, OUTCOME_NOT_FORWARDED, ERROR_DENIED, cause->message,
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
        return fail_push(publisher, entry, OUTCOME_REJECTED, ERROR_CONFLICT, reason, error);
    *may_repeat = effect_outcome(entry) == OUTCOME_NOT_FORWARDED &&
                  !json_is_true(json_object_get(answer, "final"));
    return true;
}

/* Whether the last accepted push was this same one. Signing gives the tip another id each time, so
 * the change set that the tip was made from is compared too. */
static bool was_accepted(const Publisher *publisher, const Push *push)
{
    const json_t *last = publisher_last_accepted(publisher);
    return g_strcmp0(json_get_string(last, "new"), push->tip) == 0 ||
           (push->change_set &&
            g_strcmp0(json_get_string(last, "change_set"), push->change_set) == 0);
}

bool publisher_push(Publisher *publisher, const Push *push, const json_t **report, GError **error)
{
    if (!read_remote_if_stale(publisher, push, error))
        return false;
    /* If others have moved or deleted the branch since it was published, that is left as it is. */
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
