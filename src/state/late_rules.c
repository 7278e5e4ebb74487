#include "state/late_rules.h"

#include "base/fd.h"
#include "policy/egress/late_rule.h"
#include "state/state.h"

#include <fcntl.h>

enum {
    FILE_BYTES_MAX = 1 << 20,
    /* The command adds no rule past this, which leaves room for the supervisor's lines. */
    FULL_BYTES = FILE_BYTES_MAX / 2,
};

int late_rules_open(const char *state, const char *id, bool creates, GError **error)
{
    g_autofree char *path = state_run_path(state, id, RUN_ALLOWED);
    int fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC | (creates ? O_CREAT : 0), 0600);
    if (fd < 0)
        error_set_errno(error, "cannot open %s", path);
    return fd;
}

json_t *late_rules_read(int fd, GError **error)
{
    lseek(fd, 0, SEEK_SET);
    g_autoptr(GString) text = fd_read_all(fd, FILE_BYTES_MAX, error);
    if (!text)
        return NULL;
    g_autoptr(json_t) lines = json_parse_lines(span_of_string(text));
    json_t *rules = json_object();
    for (size_t i = 0; i < json_array_size(lines); i++) {
        json_t *line = json_array_get(lines, i);
        const char *rule = json_get_string(line, "rule");
        if (rule && (json_get_string(line, "refused") ||
                     !json_get_string(json_object_get(rules, rule), "time"))) {
            json_object_del(rules, rule);
            json_object_set(rules, rule, line);
        }
    }
    return rules;
}

/* Takes `line`. If a full disk cut the last line short, the new one is not joined to it. */
static bool append(int fd, json_t *line, GError **error)
{
    g_autofree char *text = json_print(line, false);
    json_decref(line);
    char last = '\n';
    (void)!pread(fd, &last, 1, MAX(lseek(fd, 0, SEEK_END) - 1, 0));
    g_autofree char *whole = g_strconcat(last == '\n' ? "" : "\n", text, "\n", NULL);
    return fd_write_all(fd, span_of(whole), error) ||
           fail_prefix(error, "cannot record the rule: ");
}

bool late_rules_add(int fd, const char *text, GError **error)
{
    g_autoptr(json_t) rules = late_rules_read(fd, error);
    if (!rules)
        return false;
    if (json_get_string(json_object_get(rules, text), "time"))
        return true;
    if (json_object_size(rules) >= LATE_RULES_MAX || lseek(fd, 0, SEEK_END) > FULL_BYTES)
        return fail(error,
                    "a run can be given at most %d rules; put them in your config, and start a "
                    "new run",
                    LATE_RULES_MAX);
    return append(fd, json_pack("{s:o, s:o}", "rule", json_text(text), "time", record_now()),
                  error) &&
           (fdatasync(fd) == 0 || fail_errno(error, "cannot record the rule"));
}

bool late_rules_refuse(int fd, const char *text, const char *reason, GError **error)
{
    return append(fd, json_pack("{s:s, s:o}", "rule", text, "refused", json_text(reason)), error);
}

static const char *const policy_lists[] = {"allow", "tunnels"};

/* Removes what an earlier description added, since a rule may have been refused since. */
static void forget(Record *record, const json_t *rules)
{
    for (size_t i = 0; i < G_N_ELEMENTS(policy_lists); i++) {
        json_t *list = json_object_get(record->policy, policy_lists[i]);
        for (size_t at = json_array_size(list); at-- > 0;)
            if (g_str_has_prefix(json_get_text(json_array_get(list, at), "origin"),
                                 LATE_RULE_ORIGIN " at "))
                json_array_remove(list, at);
    }
    char **kept = record->allowed_later;
    for (char **text = kept; *text; text++) {
        if (json_object_get(rules, *text))
            g_free(*text);
        else
            *kept++ = *text;
    }
    *kept = NULL;
}

void late_rules_describe(const char *state, Record *record)
{
    AUTO_CLOSE int fd = late_rules_open(state, record->id, false, NULL);
    g_autoptr(json_t) rules = fd >= 0 ? late_rules_read(fd, NULL) : NULL;
    if (json_object_size(rules) == 0)
        return;
    forget(record, rules);
    const char *text;
    json_t *line;
    json_object_foreach (rules, text, line) {
        const char *time = json_get_string(line, "time");
        g_autoptr(Setting) rule = time ? late_rule_parse(text, time, NULL) : NULL;
        if (!rule)
            continue;
        codec_add_text(&record->allowed_later, text);
        g_autoptr(json_t) alone = late_rule_to_json(rule);
        for (size_t i = 0; i < G_N_ELEMENTS(policy_lists); i++)
            json_array_extend(json_object_get(record->policy, policy_lists[i]),
                              json_object_get(alone, policy_lists[i]));
    }
}
