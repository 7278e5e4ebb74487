#include "edge/intercept/door_call.h"

#include "door/github/mask.h"
#include "door/github/query.h"
#include "door/github/responses.h"
#include "door/push.h"
#include "edge/intercept/door.h"
#include "gate/bounds.h"

#define JSON_TYPE "application/json; charset=utf-8"

typedef struct {
    Interceptor self;
    Proxy *proxy;
    Door *door;
    Exchange *exchange;
    HttpHead *request;
    Decision *decision;
    Remote *remote;
    DoorWait wait;
    ForgeRequest forge_request;
    bool has_turn;          /* the spool is this call's to write */
    const DoorToken *token; /* the read token that the request went out with, or NULL */

    GString *body; /* of a GraphQL request */
    Query *query;
    GString *printed; /* the query as it was judged, which is sent in place of `body` */

    PushHead push;
    bool in_pack;
    uint64_t pack_bytes;
    /* If set, the rest of the pack is dropped; git reads no report until it is sent. */
    GError *push_problem;

    bool masks; /* the response is JSON, in which GitHub's own tokens are hidden */
    Mask mask;
    GString *masked;
    GPtrArray *links; /* the text of rewritten fields */
} DoorCall;

static DoorOperation operation(const DoorCall *call)
{
    return call->decision->route.operation;
}

static bool set_refusal(const DoorCall *call, const GError *cause)
{
    return refuse(&call->decision->refusal,
                  cause->domain == DOOR_REFUSAL ? REFUSAL_DOOR : REFUSAL_UPSTREAM_FAILED, "%s",
                  cause->message);
}

static void refuse_call(DoorCall *call, const GError *cause)
{
    forge_request_cancel(call->door->forge_requests, &call->forge_request);
    set_refusal(call, cause);
    exchange_refuse(call->exchange, &call->decision->refusal);
}

static bool refuse_bearer(GError **error)
{
    return door_refuse(error, "bearer",
                       "the token that git or gh sent is not this run's, or has been revoked");
}

/* Turns a "problem" in the forge monitor's answer into an error. */
static bool check_answer(const json_t *answer, GError **error)
{
    const char *problem = json_get_string(answer, "problem");
    if (problem)
        g_set_error_literal(
            error, json_is_true(json_object_get(answer, "refused")) ? DOOR_REFUSAL : POSTERN_ERROR,
            0, problem);
    return !problem;
}

static bool is_authorization(Span name)
{
    return span_is_caseless(name, "authorization");
}

/* Sends the request to the forge. For a repository that the read token does not cover, it goes with
 * no credential. */
static void relay(DoorCall *call, const GString *body)
{
    const Door *door = call->door;
    Decision *decision = call->decision;
    http_head_remove(call->request, is_authorization);
    if (door->token &&
        (operation(call) == DOOR_GRAPHQL || remote_list_find(door->covered, call->remote))) {
        call->token = door->token;
        decision->credential = "forge";
        decision->scrubs = g_ptr_array_new();
        g_ptr_array_add(decision->scrubs, call->token->scrub);
        http_head_add(call->request, span_of("Authorization"),
                      secret_reveal(operation(call) == DOOR_FETCH ? call->token->git_field
                                                                  : call->token->api_field));
    }
    exchange_forward(call->exchange, body);
}

static void relay_query(DoorCall *call)
{
    call->printed = query_print(call->query);
    relay(call, call->printed);
}

static void send_forge_request(DoorCall *call, const char *type, json_t *details)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = json_print(details, false);
    json_decref(details);
    if (forge_request_spool(span_of(text), &error))
        forge_request_send(
            call->door->forge_requests,
            json_pack("{s:s, s:s}", "type", type, "repository", call->remote->git_url));
    else
        refuse_call(call, error);
}

static void on_turn(void *owner)
{
    DoorCall *call = owner;
    call->has_turn = true;
    if (operation(call) == DOOR_PUSH)
        exchange_back_has_room(call->exchange);
    else if (operation(call) == DOOR_REFS)
        send_forge_request(call, "refs", json_object());
    else if (call->query->write)
        send_forge_request(call, "write",
                           json_pack("{s:s, s:O}", "mutation", call->query->write->name, "input",
                                     call->query->write->input));
    else
        send_forge_request(call, "locate", json_pack("{s:O}", "nodes", call->query->nodes));
}

static void report_push(DoorCall *call, const GError *problem, const json_t *lines)
{
    forge_request_cancel(call->door->forge_requests, &call->forge_request);
    if (problem)
        set_refusal(call, problem);
    g_autoptr(GString) report = push_report(&call->push, problem ? problem->message : NULL, lines);
    exchange_respond(call->exchange, "application/x-git-receive-pack-result",
                     span_of_string(report), problem ? &call->decision->refusal : NULL);
}

static void on_answer(void *owner, const json_t *answer)
{
    DoorCall *call = owner;
    g_autoptr(GError) error = NULL;
    check_answer(answer, &error);
    if (operation(call) == DOOR_PUSH) {
        report_push(call, error, json_object_get(answer, "lines"));
    } else if (error) {
        refuse_call(call, error);
    } else if (operation(call) == DOOR_REFS) {
        g_autoptr(GString) refs = push_advertise(answer);
        exchange_respond(call->exchange, "application/x-git-receive-pack-advertisement",
                         span_of_string(refs), NULL);
    } else if (call->query->write) {
        g_autoptr(json_t) result = query_shape_result(call->query, json_object_get(answer, "data"));
        g_autofree char *text = json_print(result, false);
        exchange_respond(call->exchange, JSON_TYPE, span_of(text), NULL);
    } else {
        relay_query(call);
    }
}

static bool judge_query(DoorCall *call, GError **error)
{
    const Door *door = call->door;
    const Remote *first = door->covered->len > 0 ? door->covered->pdata[0] : NULL;
    if (!first || !host_equal(&first->api_host, &call->decision->destination.host))
        return door_refuse(error, "no_credential", "%s",
                           door->problem ?: "the run's token is not for this host");
    call->query = query_judge(door->access, door->covered, span_of_string(call->body), error);
    return call->query != NULL;
}

static void on_token(void *owner)
{
    DoorCall *call = owner;
    g_autoptr(GError) error = NULL;
    /* During the wait, the bearer may have been revoked or the repository withdrawn. */
    if (door_is_revoked())
        refuse_bearer(&error);
    else if (operation(call) == DOOR_GRAPHQL)
        judge_query(call, &error);
    else if (!remote_list_find(call->door->access->remotes, call->remote))
        door_set_refusal(&error, "other_repository", "this is no longer the run's repository");

    if (error)
        refuse_call(call, error);
    else if (!call->query)
        relay(call, NULL);
    else if (call->query->write || json_object_size(call->query->nodes) > 0)
        forge_request_queue(call->door->forge_requests, &call->forge_request);
    else
        relay_query(call);
}

static void door_start(Interceptor *self)
{
    DoorCall *call = (DoorCall *)self;
    g_autoptr(GError) error = NULL;
    if (!door_admits(call->decision->bearer_hash))
        refuse_bearer(&error);
    else if (self->takes_body && !call->request->has_body)
        door_set_refusal(&error, "malformed", "the request has no body");

    if (error)
        refuse_call(call, error);
    else if (operation(call) == DOOR_REFS || operation(call) == DOOR_PUSH)
        forge_request_queue(call->door->forge_requests, &call->forge_request);
    else if (operation(call) != DOOR_GRAPHQL)
        door_await_token(call->door, &call->wait);
}

static void door_free(Interceptor *self)
{
    DoorCall *call = (DoorCall *)self;
    door_cancel_wait(call->door, &call->wait);
    forge_request_cancel(call->door->forge_requests, &call->forge_request);
    remote_free(call->remote);
    interceptor_release(call->proxy, call->body);
    if (call->printed)
        g_string_free(call->printed, TRUE);
    g_clear_pointer(&call->query, query_free);
    push_head_clear(&call->push);
    g_clear_error(&call->push_problem);
    g_string_free(call->masked, TRUE);
    g_ptr_array_unref(call->links);
    g_free(call);
}

static bool door_must_wait(const Interceptor *self)
{
    const DoorCall *call = (const DoorCall *)self;
    return operation(call) == DOOR_PUSH && !call->has_turn;
}

static void take_pack(DoorCall *call, Span data)
{
    call->pack_bytes += data.len;
    if (!call->push_problem && call->pack_bytes > GATE_PACK_BYTES_MAX)
        door_set_refusal(&call->push_problem, "diff_too_large", "a push may have at most %d MiB",
                         GATE_PACK_BYTES_MAX >> 20);
    if (!call->push_problem)
        forge_request_spool(data, &call->push_problem);
}

static void refuse_malformed(DoorCall *call, const char *why)
{
    g_autoptr(GError) error = NULL;
    door_set_refusal(&error, "malformed", "%s", why);
    refuse_call(call, error);
}

static void door_data(Interceptor *self, Span data)
{
    DoorCall *call = (DoorCall *)self;
    if (operation(call) == DOOR_GRAPHQL) {
        if (!interceptor_hold(call->proxy, call->body, data, QUERY_BYTES_MAX))
            refuse_malformed(call, "the GraphQL request is over 512 KiB, or too many requests are "
                                   "in progress at once");
        return;
    }
    if (!call->in_pack) {
        PushEvent event = push_head_take(&call->push, data, &data);
        if (event == PUSH_INVALID)
            refuse_malformed(call, "the push's list of refs is malformed or too long");
        if (event != PUSH_WHOLE)
            return;
        call->in_pack = true;
        push_check(&call->push, call->door->access->branch, &call->push_problem);
    }
    take_pack(call, data);
}

static void door_end(Interceptor *self)
{
    DoorCall *call = (DoorCall *)self;
    if (operation(call) == DOOR_GRAPHQL) {
        door_await_token(call->door, &call->wait);
    } else if (!call->in_pack) {
        refuse_malformed(call, "the push request ends before its list of refs is complete");
    } else if (call->push.commands->len == 0) {
        /* Before a large push, git tests its credentials with an empty one. */
        forge_request_cancel(call->door->forge_requests, &call->forge_request);
        exchange_respond(call->exchange, "application/x-git-receive-pack-result", span_of(""),
                         NULL);
    } else if (call->push_problem) {
        report_push(call, call->push_problem, NULL);
    } else {
        const PushCommand *command = &g_array_index(call->push.commands, PushCommand, 0);
        forge_request_send(call->door->forge_requests,
                           json_pack("{s:s, s:s, s:s*, s:s}", "type", "push", "repository",
                                     call->remote->git_url, "old", command->old_id, "new",
                                     command->new_id));
    }
}

static void rewrite_link(DoorCall *call, HttpField *field)
{
    char *after = github_link_by_name(field->value, call->remote);
    g_ptr_array_add(call->links, after);
    field->value = span_of(after ?: "");
}

static bool door_response_head(Interceptor *self, HttpHead *response)
{
    DoorCall *call = (DoorCall *)self;
    if (response->status == 401) {
        door_note_rejection(call->door, call->token);
        /* Passed on, it would make git ask for a password. */
        return refuse(&call->decision->refusal, REFUSAL_DOOR, "%s (rule no_credential)",
                      call->token ? "the repository's host did not accept the run's token; try again, or see "
                                    "`postern credential status`"
                                  : call->door->problem
                                        ?: "the repository's host wants a credential, and the run's token is "
                                           "not for this repository");
    }
    for (guint i = 0; operation(call) == DOOR_REST && i < response->fields->len; i++) {
        HttpField *field = http_field(response, i);
        if (span_is_caseless(field->name, "link"))
            rewrite_link(call, field);
        else if (span_is_caseless(field->name, "content-type"))
            call->masks = memmem(field->value.data, field->value.len, "json", 4) &&
                          !memmem(field->value.data, field->value.len, ".raw", 4);
    }
    return true;
}

static bool door_response_data(Interceptor *self, Span *data)
{
    DoorCall *call = (DoorCall *)self;
    g_autoptr(GError) error = NULL;
    if (door_is_revoked())
        return refuse_bearer(&error) || set_refusal(call, error);
    if (call->masks) {
        g_string_append_len(g_string_truncate(call->masked, 0), data->data, (gssize)data->len);
        mask_apply(&call->mask, call->masked->str, call->masked->len);
        *data = span_of_string(call->masked);
    }
    return true;
}

static const InterceptorOps ops = {door_start,         door_must_wait,     door_data, door_end,
                                   door_response_head, door_response_data, door_free};

Interceptor *door_call_new(Proxy *proxy, Exchange *exchange, HttpHead *request, Decision *decision)
{
    bool takes_body =
        decision->route.operation == DOOR_PUSH || decision->route.operation == DOOR_GRAPHQL;
    DoorCall *call = g_new(DoorCall, 1);
    *call = (DoorCall){.self = {&ops, takes_body},
                       .proxy = proxy,
                       .door = proxy->door,
                       .exchange = exchange,
                       .request = request,
                       .decision = decision,
                       .remote = remote_copy(g_steal_pointer(&decision->route.remote)),
                       .wait = {on_token, call},
                       .forge_request = {on_turn, on_answer, call},
                       .body = g_string_new(NULL),
                       .masked = g_string_new(NULL),
                       .links = g_ptr_array_new_with_free_func(g_free)};
    return &call->self;
}
