#include "run/monitor/door_push.h"

#include "base/channel.h"
#include "base/git.h"
#include "run/plan/parts.h"

enum {
    FINDINGS_SHOWN_MAX = 20
};

typedef struct {
    Remote *remote;
    Record *record;
    char *dir;
    Publisher *publisher; /* NULL until the first request for this repository */
} Target;

struct DoorPushes {
    PublisherOptions shared;
    const Access *access;
    GArray *targets;
};

static void target_clear(void *data)
{
    Target *target = data;
    publisher_free(target->publisher);
    remote_free(target->remote);
    record_free(target->record);
    g_free(target->dir);
}

DoorPushes *door_pushes_new(const PublisherOptions *shared, const Access *access,
                            const GPtrArray *parts)
{
    DoorPushes *pushes = g_new(DoorPushes, 1);
    *pushes = (DoorPushes){*shared, access, g_array_new(FALSE, FALSE, sizeof(Target))};
    g_array_set_clear_func(pushes->targets, target_clear);
    for (guint i = 0; access->identity == IDENTITY_WRITE && i < parts->len; i++) {
        const Part *part = parts->pdata[i];
        if (!part->remote)
            continue;
        Target target = {remote_copy(part->remote), record_copy(part->record),
                         scratch_path(part->scratch, "door")};
        g_array_append_val(pushes->targets, target);
    }
    return pushes;
}

void door_pushes_free(DoorPushes *pushes)
{
    g_array_unref(pushes->targets);
    g_free(pushes);
}

static Publisher *find_publisher(const DoorPushes *pushes, const char *url, GError **error)
{
    g_autoptr(Remote) asked = remote_parse(url ?: "", pushes->access->github_host, NULL);
    for (guint i = 0; asked && i < pushes->targets->len; i++) {
        Target *target = &g_array_index(pushes->targets, Target, i);
        if (!remote_equal(target->remote, asked) ||
            !remote_list_find(pushes->access->remotes, asked))
            continue;
        PublisherOptions options = pushes->shared;
        options.record = target->record;
        options.remote = "origin";
        options.branch = pushes->access->branch;
        options.dir = target->dir;
        if (!(target->publisher = target->publisher ?: publisher_new(&options, error)))
            return NULL;
        const char *push_url = target->publisher->destination.shown;
        g_autoptr(Remote) pushed = remote_parse(push_url, pushes->access->github_host, NULL);
        if (pushed && remote_equal(pushed, asked))
            return target->publisher;
        door_set_refusal(error, "other_repository",
                         "origin is set to push to %s, which is not the run's repository",
                         push_url);
        return NULL;
    }
    door_set_refusal(error, "other_repository",
                     "a run can push only to a repository that it started with");
    return NULL;
}

/* The run's git leaves out of its pack whatever these heads and "haves" reach. */
static json_t *list_refs(const Publisher *publisher)
{
    const RunRepository *repository = &publisher->options.record->repository;
    const char *names[] = {publisher->options.branch, publisher->base,
                           push_repo_default_branch(publisher->repo)};
    json_t *heads = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (push_repo_head(publisher->repo, names[i]))
            json_object_set_new(heads, names[i],
                                json_string(push_repo_head(publisher->repo, names[i])));
    return json_pack("{s:o, s:[s*], s:b}", "heads", heads, "haves", repository->head, "sha256",
                     strlen(repository->base) == 64);
}

static json_t *describe_findings(const json_t *report)
{
    const json_t *findings = json_object_get(report, "findings");
    json_t *lines = json_array();
    for (size_t i = 0; i < MIN(json_array_size(findings), FINDINGS_SHOWN_MAX); i++) {
        const json_t *finding = json_array_get(findings, i);
        json_int_t number = json_get_integer(finding, "line");
        g_autoptr(GString) line = g_string_new("postern: ");
        g_string_append(line, json_get_text(finding, "code"));
        if (json_get_string(finding, "path"))
            g_string_append_printf(line, " %s", json_get_string(finding, "path"));
        if (number > 0)
            g_string_append_printf(line, ":%lld", number);
        if (json_get_string(finding, "commit"))
            g_string_append_printf(line, " in commit %.10s", json_get_string(finding, "commit"));
        g_string_append_printf(line, ": %s", json_get_text(finding, "message"));
        json_array_append_new(lines, json_text(line->str));
    }
    if (json_array_size(findings) > 0)
        json_array_append_new(
            lines,
            json_string(
                "postern: the gate checks every commit, so amend or rebase to fix the commits "
                "named above; a later commit that undoes the problem is not enough"));
    return lines;
}

static json_t *push(Publisher *publisher, const json_t *message, int pack_fd, GError **error)
{
    const char *tip = json_get_string(message, "new");
    if (!git_is_object_id(span_of(tip ?: ""))) {
        door_set_refusal(error, "malformed", "the push does not name a valid commit id");
        return NULL;
    }
    const json_t *report = NULL;
    publisher_push(publisher, &(Push){tip, pack_fd, true, json_get_string(message, "old")}, &report,
                   error);
    json_t *lines = describe_findings(report);
    /* Git shows only the first line as the reason, and a hook on the remote may have written
     * more. */
    g_auto(GStrv) reason = g_strsplit(*error ? (*error)->message : "", "\n", FINDINGS_SHOWN_MAX);
    for (guint i = 1; i < g_strv_length(reason); i++)
        json_array_append_new(lines, json_text(reason[i]));
    return json_pack("{s:o}", "lines", lines);
}

json_t *door_pushes_serve(DoorPushes *pushes, const json_t *message, int pack_fd, GError **error)
{
    Publisher *publisher = find_publisher(pushes, json_get_string(message, "repository"), error);
    json_t *answer = NULL;
    if (publisher && channel_message_is(message, "push"))
        answer = push(publisher, message, pack_fd, error);
    else if (publisher && publisher_read_remote(publisher, error))
        answer = list_refs(publisher);
    if (*error && error_is_refusal(*error))
        (*error)->domain = DOOR_REFUSAL;
    return answer;
}
