#include "door/push.h"

#include "base/git.h"
#include "base/text.h"
#include "door/pkt.h"
#include "policy/forge/github/writes.h"

/* With no-thin, the pack stands alone. Deletions are offered so that they get our reason. */
#define CAPABILITIES "report-status delete-refs side-band-64k ofs-delta no-thin"
#define ZEROS "0000000000000000000000000000000000000000000000000000000000000000"

enum {
    BAND_REPORT = 1,
    BAND_MESSAGES = 2,
    /* Git repeats the reason for each ref. */
    REASON_BYTES_MAX = 500,
};

static void command_clear(void *data)
{
    PushCommand *command = data;
    g_free(command->old_id);
    g_free(command->new_id);
    g_free(command->ref);
}

static char *unless_zeros(Span id)
{
    return memcmp(id.data, ZEROS, id.len) == 0 ? NULL : span_dup(id);
}

static bool take_line(PushHead *head, Span line)
{
    if (line.len > 0 && line.data[line.len - 1] == '\n')
        line.len--;
    /* The gate has its own list of where history is cut off. */
    if (span_starts_with(line, "shallow ") && head->commands->len == 0)
        return git_is_object_id(span_skip(line, strlen("shallow ")));
    Span ref, old_id, new_id;
    if (!span_take(&line, '\0', &ref) || !span_take(&ref, ' ', &old_id) ||
        !span_take(&ref, ' ', &new_id) || !git_is_object_id(old_id) || !git_is_object_id(new_id) ||
        old_id.len != new_id.len || ref.len == 0 || ref.len > PUSH_REF_BYTES_MAX ||
        head->commands->len == PUSH_COMMANDS_MAX || (line.len > 0 && head->commands->len > 0))
        return false;
    for (size_t i = 0; i < ref.len; i++)
        if (g_ascii_iscntrl(ref.data[i]) || ref.data[i] == ' ')
            return false;
    for (Span capability; span_take(&line, ' ', &capability);) {
        head->side_band |= span_is(capability, "side-band-64k");
        if (span_is(capability, "push-options"))
            return false;
    }
    PushCommand command = {unless_zeros(old_id), unless_zeros(new_id), span_dup(ref)};
    g_array_append_val(head->commands, command);
    return true;
}

PushEvent push_head_take(PushHead *head, Span piece, Span *pack)
{
    if (!head->pending) {
        head->pending = g_string_new(NULL);
        head->commands = g_array_new(FALSE, FALSE, sizeof(PushCommand));
        g_array_set_clear_func(head->commands, command_clear);
    }
    g_string_append_len(head->pending, piece.data, (gssize)piece.len);
    Span rest = span_skip(span_of_string(head->pending), head->taken), line;
    for (;;) {
        PktEvent event = pkt_take(&rest, &line);
        head->taken = head->pending->len - rest.len;
        if (event == PKT_INVALID || head->taken > PUSH_HEAD_BYTES_MAX ||
            (event == PKT_DATA && !take_line(head, line)))
            return PUSH_INVALID;
        *pack = rest;
        if (event != PKT_DATA)
            return event == PKT_FLUSH ? PUSH_WHOLE : PUSH_NEED_MORE;
    }
}

void push_head_clear(PushHead *head)
{
    if (head->pending) {
        g_string_free(head->pending, TRUE);
        g_array_unref(head->commands);
    }
    *head = (PushHead){0};
}

bool push_check(const PushHead *head, const char *branch, GError **error)
{
    g_autofree char *bound = g_strconcat("refs/heads/", branch, NULL);
    for (guint i = 0; i < head->commands->len; i++) {
        const PushCommand *command = &g_array_index(head->commands, PushCommand, i);
        if (!command->new_id)
            return door_refuse(error, "no_deletion", "a run cannot delete a ref");
        if (g_str_has_prefix(command->ref, "refs/tags/"))
            return door_refuse(error, "no_tags", "a run cannot push a tag");
        if (i > 0 || !g_str_equal(command->ref, bound))
            return door_refuse(error, "bound_branch",
                               "this run may push only one branch; use: git push origin HEAD:%s",
                               bound);
    }
    return true;
}

static void advertise_one(GString *out, const char *id, const char *name, const char **capabilities)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%.64s %.*s", id, PUSH_REF_BYTES_MAX, name);
    if (*capabilities)
        g_string_append(g_string_append_c(line, '\0'), g_steal_pointer(capabilities));
    pkt_write(out, span_of_string(g_string_append_c(line, '\n')));
}

GString *push_advertise(const json_t *refs)
{
    bool sha256 = json_is_true(json_object_get(refs, "sha256"));
    const char *capabilities =
        sha256 ? CAPABILITIES " object-format=sha256" : CAPABILITIES " object-format=sha1";
    GString *out = g_string_new(NULL);
    pkt_printf(out, "# service=git-receive-pack");
    pkt_flush(out);
    const char *branch;
    json_t *id;
    json_object_foreach (json_object_get(refs, "heads"), branch, id) {
        g_autofree char *name = g_strconcat("refs/heads/", branch, NULL);
        advertise_one(out, json_string_value(id), name, &capabilities);
    }
    g_auto(GStrv) haves = json_to_strv(json_object_get(refs, "haves"));
    for (char **have = haves; *have; have++)
        advertise_one(out, *have, ".have", &capabilities);
    if (capabilities)
        advertise_one(out, &ZEROS[sha256 ? 0 : 24], "capabilities^{}", &capabilities);
    pkt_flush(out);
    return out;
}

GString *push_report(const PushHead *head, const char *problem, const json_t *lines)
{
    g_autoptr(GString) report = g_string_new(NULL);
    g_autofree char *first = g_strndup(problem, problem ? strcspn(problem, "\n") : 0);
    g_autofree char *reason = first ? text_safe(first, TEXT_ONE_LINE) : NULL;
    pkt_printf(report, "unpack ok");
    for (guint i = 0; i < head->commands->len; i++) {
        const char *ref = g_array_index(head->commands, PushCommand, i).ref;
        if (reason)
            pkt_printf(report, "ng %s postern: %.*s", ref, REASON_BYTES_MAX, reason);
        else
            pkt_printf(report, "ok %s", ref);
    }
    pkt_flush(report);
    if (!head->side_band)
        return g_steal_pointer(&report);

    g_autoptr(GString) messages = g_string_new(NULL);
    g_auto(GStrv) texts = json_to_strv(lines);
    for (char **text = texts; *text; text++) {
        text_append_safe(messages, span_of(*text), TEXT_ONE_LINE);
        g_string_append_c(messages, '\n');
    }
    GString *out = g_string_new(NULL);
    pkt_write_band(out, BAND_MESSAGES, span_of_string(messages));
    pkt_write_band(out, BAND_REPORT, span_of_string(report));
    pkt_flush(out);
    return out;
}
