#include "run/monitor/allow_service.h"

#include "base/fd.h"
#include "policy/egress/host_rule.h"
#include "policy/egress/late_rule.h"
#include "policy/egress/ports.h"
#include "state/late_rules.h"

struct AllowService {
    Policy *policy;
    const Observer *observer;
    int file;
    off_t read_bytes;
    json_t *outcomes; /* from a rule's text to true, or to the reason for its refusal */
    Sandbox *sandbox; /* NULL until it is up */
    Edge *edge;
};

typedef struct {
    unsigned index; /* in the new ports_plan() */
    int fd;
} NewSocket;

static void close_socket(void *socket)
{
    close_fd(&((NewSocket *)socket)->fd);
}

/* Returns an array of NewSocket, with those that `widened` needs and the run lacks. */
static GArray *open_sockets(const AllowService *service, const Egress *widened, GError **error)
{
    g_autoptr(GArray) before = ports_plan(service->policy->egress), after = ports_plan(widened);
    g_autoptr(GArray) sockets = g_array_new(FALSE, FALSE, sizeof(NewSocket));
    g_array_set_clear_func(sockets, close_socket);
    for (guint i = 0; service->sandbox && i < after->len; i++) {
        const PlannedPort *port = &g_array_index(after, PlannedPort, i);
        if (ports_plan_has(before, port))
            continue;
        int fd =
            sandbox_listen(service->sandbox, &(LoopbackPort){port->address, port->port}, error);
        if (fd < 0)
            return NULL;
        g_array_append_vals(sockets, &(NewSocket){i, fd}, 1);
    }
    return g_steal_pointer(&sockets);
}

/* Nothing changes until the rule has passed its checks and has all of its sockets. After that only
 * a dead edge can fail, which ends the run. */
static bool grant(const AllowService *service, const char *text, const char *time, GError **error)
{
    Policy *policy = service->policy;
    LateRuleTarget target = {policy->egress, policy->asks, policy->access->github_host,
                             policy->isolation.kind, service->sandbox != NULL};
    g_autoptr(Setting) rule = late_rule_parse(text, time, error);
    g_autoptr(Egress) widened = rule ? late_rule_try(&target, rule, error) : NULL;
    g_autoptr(GArray) sockets = widened ? open_sockets(service, widened, error) : NULL;
    if (!sockets || !host_rule_grant(policy->egress, rule, error) ||
        (service->edge && !edge_add_rules(service->edge, late_rule_to_json(rule), error)))
        return false;
    for (guint i = 0; i < sockets->len; i++) {
        const NewSocket *socket = &g_array_index(sockets, NewSocket, i);
        if (!edge_add_listener(service->edge, socket->index, socket->fd, error))
            return false;
    }
    return true;
}

/* Grants or refuses each rule that is new in the file. `awaited` is the rule whose refusal the
 * command will print, or NULL. */
static void catch_up(AllowService *service, const char *awaited)
{
    off_t size = lseek(service->file, 0, SEEK_END);
    if (size == service->read_bytes)
        return;
    service->read_bytes = size;
    g_autoptr(json_t) rules = late_rules_read(service->file, NULL);
    const char *text;
    json_t *line;
    json_object_foreach (rules, text, line) {
        const char *time = json_get_string(line, "time");
        if (!time || json_is_true(json_object_get(service->outcomes, text)))
            continue;
        g_autoptr(GError) error = NULL;
        bool is_granted = grant(service, text, time, &error);
        json_object_set_new(service->outcomes, text,
                            is_granted ? json_true() : json_text(error->message));
        if (!is_granted)
            late_rules_refuse(service->file, text, error->message, NULL);
        if (!is_granted && g_strcmp0(text, awaited) != 0)
            observer_say(service->observer, service->sandbox ? NOTICE_INFO : NOTICE_WARNING,
                         "the rule %s from `postern allow` is dropped: %s", text, error->message);
    }
}

AllowService *allow_service_new(const char *state, const char *id, Policy *policy,
                                const Observer *observer, GError **error)
{
    int file = late_rules_open(state, id, true, error);
    if (file < 0)
        return NULL;
    AllowService *service = g_new(AllowService, 1);
    *service = (AllowService){policy, observer, file, .outcomes = json_object()};
    catch_up(service, NULL);
    return service;
}

static json_t *answer(void *data, const json_t *request, GError **error)
{
    AllowService *service = data;
    const char *text = json_get_text(request, "rule");
    catch_up(service, text);
    const json_t *outcome = json_object_get(service->outcomes, text);
    if (json_is_true(outcome))
        return json_pack("{s:s}", "type", "allowed");
    error_set_as(ERROR_BUSY, error, "%s",
                 json_string_value(outcome) ?: "the run has not been given that rule");
    return NULL;
}

static void serve(void *service)
{
    catch_up(service, NULL);
}

Task allow_service_start(AllowService *service, RunService *requests, Sandbox *sandbox, Edge *edge)
{
    if (!service)
        return (Task){0};
    service->sandbox = sandbox;
    service->edge = edge;
    run_service_on(requests, LATE_RULES_REQUEST, answer, service);
    return (Task){-1, serve, service};
}

void allow_service_free(AllowService *service)
{
    if (!service)
        return;
    close_fd(&service->file);
    json_decref(service->outcomes);
    g_free(service);
}
