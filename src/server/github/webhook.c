/* The API's handler for GitHub's webhook, which starts reviews and other runs, and tracks the
 * GitHub App's installations. Nothing is parsed until the signature has been verified.
 *
 * GitHub never repeats a delivery by itself, so everything that a delivery causes is committed
 * before the reply. The server makes no call to GitHub until it has replied; see admission.h. */
#include "server/github/admission.h"
#include "server/http/router.h"
#include "server/runs/queue.h"
#include "server/secrets/keyring.h"

#define COMMAND "/postern"
#define DEFAULT_LABEL "postern"

typedef struct {
    Call *call;
    Db *db;
    const json_t *payload;
    const char *action;
    char *installation;
    /* this and `project` are rows, set if the repository is active here */
    const json_t *repository;
    const json_t *project;
} Delivery;

static json_t *answer(const char *outcome, const char *reason)
{
    return json_pack("{s:s, s:o*}", "outcome", outcome, "reason",
                     reason ? json_text(reason) : NULL);
}

static bool is_action(const Delivery *delivery, const char *action)
{
    return g_str_equal(delivery->action, action);
}

static const json_t *option(const Delivery *delivery, const char *name)
{
    return json_object_get(json_object_get(delivery->project, "options"), name);
}

static bool is_signed(Call *call)
{
    g_autofree char *secret =
        g_strdup(call->server->webhook_secret)
            ?: keyring_unseal(
                   call->server, "webhook",
                   json_get_string(
                       db_row(call->db, "SELECT value FROM settings WHERE name = 'webhook'"),
                       "value"));
    if (!secret)
        return false;
    g_autofree char *mac =
        g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret),
                                (const guchar *)call->raw->str, call->raw->len);
    g_autofree char *right = g_strconcat("sha256=", mac, NULL);
    return keyring_equal(right, call_header(call, "X-Hub-Signature-256"));
}

/* Stores a run for the delivery. `topic` has no "sender" for an automatic review, which nobody
 * asked for. Takes over `topic` and `dedupe`. */
static json_t *start(const Delivery *delivery, RunKind kind, json_int_t number, json_t *topic,
                     char *dedupe, GError **error)
{
    Server *server = delivery->call->server;
    Db *db = delivery->db;
    g_autofree char *key = dedupe;
    const json_t *sender = json_object_get(topic, "sender");
    g_auto(Actor) actor = {0};
    actor_of_github(&actor, db, json_get_string(delivery->repository, "workspace"), sender);
    if (!sender) {
        actor.name = "github";
        actor.permissions.restricted = NULL;
    }
    Submission submission = {
        kind,
        &actor,
        delivery->project,
        delivery->repository,
        db_keep(db, json_pack("{s:o, s:b}", "topic", topic, "delivered", true)),
        number,
        .dedupe = key};
    if (number <= 0 || !actor.row || !submission.request)
        return answer("ignored", "the event names no issue or pull request");
    if (sender && admission_was_just_refused(db, &submission))
        return answer("ignored", "the sender has just been found to have no write access");
    g_autoptr(GError) verdict = NULL, cause = NULL;
    admission_judge(server, db, &submission, NULL, &verdict);
    bool is_rejected = verdict && !g_error_matches(verdict, REFUSAL, ADMISSION_MUST_ASK);
    QueueStatus status = is_rejected ? QUEUE_REJECTED : verdict ? QUEUE_ADMITTING : QUEUE_QUEUED;
    /* Until the sender's access is known, the run takes no dedupe key, or an outsider's request
     * could block a member's. */
    if (verdict && kind == KIND_SHIP)
        submission.dedupe = NULL;
    const json_t *run = submit_store(server, db, &submission, status,
                                     is_rejected ? verdict->message : NULL, &cause);
    if (!run && g_error_matches(cause, REFUSAL, 429))
        return refuse(error, 503, "%s", cause->message);
    if (!run)
        return answer("duplicate", cause->message);
    if (!verdict && kind == KIND_REVIEW)
        admission_supersede(db, delivery->repository, number, json_get_string(run, "id"));
    json_t *reply = is_rejected ? answer("rejected", verdict->message) : answer("queued", NULL);
    json_object_set(reply, "run", json_object_get(run, "id"));
    if (!verdict || is_rejected)
        actor_audit(server, db, &actor, run_kind_name(kind), is_rejected ? 403 : 201,
                    call_pick(run, "id repository number"));
    return reply;
}

static json_t *on_pull_request(const Delivery *delivery, GError **error)
{
    const json_t *pull = json_object_get(delivery->payload, "pull_request"),
                 *head = json_object_get(pull, "head");
    json_int_t number = json_get_integer(pull, "number");
    if (is_action(delivery, "closed")) {
        admission_supersede(delivery->db, delivery->repository, number, NULL);
        return answer("noted", NULL);
    }
    if (!g_strv_contains(
            (const char *const[]){"opened", "reopened", "synchronize", "ready_for_review", NULL},
            delivery->action))
        return answer("ignored", "this action on a pull request starts no run");
    if (json_is_false(option(delivery, "review")))
        return answer("ignored", "the project has automatic reviews turned off");
    const char *name = json_get_string(delivery->repository, "name");
    bool is_fork =
        !span_is_caseless(span_of(json_get_text(json_object_get(head, "repo"), "full_name")), name);
    /* A draft's review may be skipped, which must not count for the same head once it is ready. */
    return start(
        delivery, KIND_REVIEW, number,
        json_pack("{s:s?, s:b}", "state", json_get_string(pull, "state"), "is_fork", is_fork),
        g_strdup_printf("review %s %lld %.64s %d", json_get_string(delivery->repository, "id"),
                        number, json_get_text(head, "sha"),
                        json_is_true(json_object_get(pull, "draft"))),
        error);
}

static json_t *describe_issue(const Delivery *delivery, const char *words)
{
    const json_t *issue = json_object_get(delivery->payload, "issue");
    return json_pack("{s:s?, s:s, s:s, s:o, s:o, s:s}", "state", json_get_string(issue, "state"),
                     "title", json_get_text(issue, "title"), "body", json_get_text(issue, "body"),
                     "author", call_pick(json_object_get(issue, "user"), "id login"), "sender",
                     call_pick(json_object_get(delivery->payload, "sender"), "id login"), "words",
                     words);
}

static json_t *ship(const Delivery *delivery, const char *words, GError **error)
{
    json_int_t number = json_get_integer(json_object_get(delivery->payload, "issue"), "number");
    return start(delivery, KIND_SHIP, number, describe_issue(delivery, words),
                 admission_ship_key(delivery->repository, number), error);
}

static json_t *on_issue(const Delivery *delivery, GError **error)
{
    const char *label = json_get_text(json_object_get(delivery->payload, "label"), "name");
    return is_action(delivery, "labeled") &&
                   span_is_caseless(span_of(label),
                                    json_string_value(option(delivery, "label")) ?: DEFAULT_LABEL)
               ? ship(delivery, "", error)
               : answer("ignored",
                        "an issue is shipped only when the project's label is added to it");
}

/* What follows `word` at the start of `text`; or NULL. */
static const char *after_word(const char *text, const char *word)
{
    static const char space[] = " \t\r\n";
    text += strspn(text, space);
    size_t len = strlen(word);
    return g_ascii_strncasecmp(text, word, len) == 0 && strchr(space, text[len])
               ? text + len + strspn(text + len, space)
               : NULL;
}

static json_t *on_comment(const Delivery *delivery, GError **error)
{
    const json_t *comment = json_object_get(delivery->payload, "comment"),
                 *issue = json_object_get(delivery->payload, "issue");
    const char *words = after_word(json_get_text(comment, "body"), COMMAND);
    if (!is_action(delivery, "created") || !words ||
        json_member_is(json_object_get(delivery->payload, "sender"), "type", "Bot"))
        return answer("ignored", "the comment is not a new /postern command from a person");
    if (!json_is_object(json_object_get(issue, "pull_request")))
        return after_word(words, "ship")
                   ? ship(delivery, after_word(words, "ship"), error)
                   : answer("ignored", "on an issue, the command is " COMMAND " ship");
    return start(delivery,
                 g_strcmp0(after_word(words, "review"), "") == 0 ? KIND_REVIEW : KIND_COMMENT,
                 json_get_integer(issue, "number"), describe_issue(delivery, words),
                 g_strdup_printf("comment %lld", json_get_integer(comment, "id")), error);
}

static json_t *on_push(const Delivery *delivery, GError **error G_GNUC_UNUSED)
{
    g_autofree char *ref = g_strconcat(
        "refs/heads/",
        json_get_string(json_object_get(delivery->payload, "repository"), "default_branch"), NULL);
    if (!json_member_is(delivery->payload, "ref", ref))
        return answer("ignored", "the push is not to the default branch");
    db_rows(delivery->db, "UPDATE repositories SET head = $2 WHERE id = $1",
            FIELD(delivery->repository, "id"), TEXT(json_get_string(delivery->payload, "after")));
    return answer("noted", NULL);
}

/* Cancels the installation's runs in `repository`, or in all its repositories if that is NULL. */
static void stop_work(const Delivery *delivery, const char *repository, const char *reason)
{
    Db *db = delivery->db;
    submit_lock(db, json_get_text(db_row(db, "SELECT workspace FROM installations WHERE id = $1",
                                         TEXT(delivery->installation)),
                                  "workspace"));
    queue_stop_all(db,
                   db_rows(db,
                           "SELECT id FROM runs WHERE installation = $1 AND ended IS NULL AND "
                           "repository = coalesce($2, repository) AND (status <> 'idle' OR $3 = 0)",
                           TEXT(delivery->installation), TEXT(repository),
                           NUMBER(is_action(delivery, "suspend"))),
                   QUEUE_CANCELLED, reason);
}

/* GitHub never reuses the id of a deleted installation, so a late delivery must not bring one
 * back. */
static json_t *on_installation(const Delivery *delivery, GError **error G_GNUC_UNUSED)
{
    const char *status = is_action(delivery, "deleted")   ? "deleted"
                         : is_action(delivery, "suspend") ? "suspended"
                                                          : "active";
    const json_t *account =
        json_object_get(json_object_get(delivery->payload, "installation"), "account");
    bool is_active = !is_action(delivery, "deleted") && !is_action(delivery, "suspend");
    db_rows(delivery->db,
            "INSERT INTO installations (id, account, status) VALUES ($1, $2, $3) ON CONFLICT (id) "
            "DO UPDATE "
            "SET account = $2, status = $3 WHERE installations.status <> 'deleted' AND $4 = 1",
            TEXT(delivery->installation), TEXT(json_get_string(account, "login")), TEXT(status),
            NUMBER(!is_active || is_action(delivery, "unsuspend")));
    g_autofree char *reason = g_strconcat("the GitHub App's installation was ", status, NULL);
    if (!is_active)
        stop_work(delivery, NULL, reason);
    return answer("noted", NULL);
}

static json_t *on_repositories(const Delivery *delivery, GError **error G_GNUC_UNUSED)
{
    bool removes = is_action(delivery, "removed");
    const json_t *list =
        json_object_get(delivery->payload, removes ? "repositories_removed" : "repositories_added");
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_autofree char *name =
            g_ascii_strdown(json_get_text(json_array_get(list, i), "full_name"), -1);
        if (db_row(delivery->db,
                   "UPDATE repositories SET removed = $3 WHERE name = $1 AND installation = $2 "
                   "RETURNING id",
                   TEXT(name), TEXT(delivery->installation), NUMBER(removes)) &&
            removes)
            stop_work(delivery, name,
                      "the repository was removed from the GitHub App's installation");
    }
    return answer("noted", NULL);
}

static bool find_repository(Delivery *delivery)
{
    g_autofree char *name = g_ascii_strdown(
        json_get_text(json_object_get(delivery->payload, "repository"), "full_name"), -1);
    const json_t *row = db_row(delivery->db,
                               "SELECT " REPOSITORY_COLUMNS
                               " FROM repositories WHERE name = $1 AND installation = $2",
                               TEXT(name), TEXT(delivery->installation));
    if (!json_member_is(row, "status", "active"))
        return false;
    delivery->repository = row;
    delivery->project =
        db_row(delivery->db, "SELECT * FROM projects WHERE workspace = $1 AND name = $2",
               FIELD(row, "workspace"), FIELD(row, "project"));
    return delivery->project != NULL;
}

/* The signature covers no header, so a body that comes again under a new id is a duplicate too. */
static bool is_new(const Call *call, const char *id)
{
    return db_row(
        call->db,
        "INSERT INTO deliveries VALUES ($1, $2, now_ms()) ON CONFLICT DO NOTHING RETURNING id",
        TEXT(id), TEXT(call_header(call, "X-Hub-Signature-256")));
}

/* The signature does not cover the event's name either, so each event is also recognized by a
 * member that only its payload has. */
static const struct {
    const char *name;
    json_t *(*take)(const Delivery *delivery, GError **error);
    const char *member;
    bool has_repository;
} events[] = {
    {"pull_request", on_pull_request, "pull_request", true},
    {"issues", on_issue, "issue", true},
    {"issue_comment", on_comment, "comment", true},
    {"push", on_push, "pusher", true},
    {"installation", on_installation, "installation"},
    {"installation_repositories", on_repositories, "repositories_removed"},
};

static json_t *take(Delivery *delivery, const char *event, const char *id, GError **error)
{
    const json_t *installation = json_object_get(delivery->payload, "installation");
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        if (!g_str_equal(events[i].name, event) ||
            !json_object_get(delivery->payload, events[i].member))
            continue;
        if (events[i].has_repository ? !find_repository(delivery)
                                     : json_get_integer(installation, "id") <= 0 ||
                                           !json_object_get(installation, "account"))
            return answer(
                "ignored",
                "the event is not for an active repository or installation of this server");
        return is_new(delivery->call, id) ? events[i].take(delivery, error)
                                          : answer("duplicate", NULL);
    }
    return answer("ignored", "this kind of event starts no run");
}

static json_t *webhook(Call *call, GError **error)
{
    if (!is_signed(call))
        return refuse(error, 401,
                      "the signature is missing or wrong, or the server has no webhook secret");
    const char *event = call_header(call, "X-GitHub-Event"),
               *id = call_header(call, "X-GitHub-Delivery");
    const json_t *payload = db_keep(call->db, json_parse_foreign(span_of_string(call->raw), 0));
    if (!event || !id || strlen(id) > 100 || !json_is_object(payload))
        return refuse(error, 400,
                      "a webhook delivery needs the headers X-GitHub-Event and X-GitHub-Delivery, "
                      "and a JSON object as its body");
    g_autofree char *installation =
        g_strdup_printf("%lld", json_get_integer(json_object_get(payload, "installation"), "id"));
    json_t *reply =
        take(&(Delivery){call, call->db, payload, json_get_text(payload, "action"), installation},
             event, id, error);
    if (reply)
        server_count(call->server, "postern_webhooks_total{outcome=\"%s\"}",
                     json_get_string(reply, "outcome"));
    return reply;
}

static json_t *set_webhook_secret(Call *call, GError **error)
{
    if (call->server->webhook_secret)
        return refuse(error, 409,
                      "the webhook secret cannot be set here, because POSTERN_WEBHOOK_SECRET in "
                      "the server's environment overrides it; change or unset that variable");
    g_autofree char *sealed =
        keyring_seal(call->server, "webhook", json_get_string(call->body, "value"));
    db_rows(
        call->db,
        "INSERT INTO settings VALUES ('webhook', $1) ON CONFLICT (name) DO UPDATE SET value = $1",
        TEXT(sealed));
    return json_object();
}

const NamedHandler api_webhook[] = {
    {"webhook", webhook}, {"set_webhook_secret", set_webhook_secret}, {NULL}};
