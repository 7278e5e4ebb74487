/* `postern policy`: prints what a run with the same flags would be allowed, and which flag or
 * file each rule came from. No command is run. */
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/run_flags.h"
#include "credentials/local_source.h"
#include "run/plan/run_policy.h"
#include "run/run.h"
#include "term/print.h"

static void print_heading(const char *heading)
{
    term_print(stdout, STYLE_BOLD, "%s", heading);
    term_end_line(stdout);
}

static void print_row(const char *what, const char *origin)
{
    term_print(stdout, STYLE_PLAIN, "  %-*s", origin ? 44 : 0, what);
    if (origin)
        term_print(stdout, STYLE_DIM, "  %s", origin);
    term_end_line(stdout);
}

/* Prints every boolean member of the rule by name, so that no option can be in force unseen. */
static void print_rule(json_t *rule)
{
    g_autoptr(GString) what = g_string_new(json_get_string(rule, "target"));
    const char *name;
    json_t *value;
    json_object_foreach (rule, name, value) {
        g_autofree char *words = g_strdelimit(g_strdup(name), "_", '-');
        if (g_str_equal(name, "locked"))
            g_string_append(what, " (locked)");
        else if (json_is_boolean(value))
            g_string_append_printf(what, " (%s%s)", words, json_is_true(value) ? "" : ": false");
    }
    print_row(what->str, json_get_string(rule, "origin"));
    g_auto(GStrv) routes = json_to_strv(json_object_get(rule, "routes"));
    for (char **route = routes; *route; route++) {
        term_print(stdout, STYLE_DIM, "      %s", *route);
        term_end_line(stdout);
    }
}

static void print_tunnel(json_t *tunnel)
{
    g_autofree char *what = g_strdup_printf("%-10s %s", json_get_string(tunnel, "kind"),
                                            json_get_string(tunnel, "target"));
    print_row(what, json_get_string(tunnel, "origin"));
}

static void print_gateway(json_t *gateway)
{
    print_row(json_get_string(gateway, "url"), json_get_string(gateway, "origin"));
}

static void print_proxies(json_t *proxies)
{
    if (proxies)
        print_heading("Parent proxy");
    const char *scheme;
    json_t *proxy;
    json_object_foreach (proxies, scheme, proxy) {
        g_autofree char *place = g_strdup_printf("%s:%d", json_get_text(proxy, "host"),
                                                 (int)json_get_integer(proxy, "port"));
        g_autofree char *what = g_strdup_printf(
            "%-10s %s", scheme, json_string_value(proxy) ?: json_get_string(proxy, "problem") ?: place);
        print_row(what, json_get_string(proxy, "variable"));
    }
}

static void print_binding(json_t *binding)
{
    g_autofree char *what = g_strdup_printf("$%s to %s", json_get_string(binding, "name"),
                                            json_get_string(binding, "target"));
    print_row(what, json_object_get(binding, "read_routes") ? "read-only" : NULL);
}

static void print_setting(json_t *setting)
{
    const char *key = json_get_string(setting, "key");
    g_autofree char *what = g_strdup_printf("%-22s %s", key, json_get_string(setting, "value"));
    print_row(what, json_get_string(setting, "origin"));
}

static void print_request(json_t *request)
{
    print_row(json_get_string(request, "request"), json_get_string(request, "origin"));
}

static void print_text(json_t *text)
{
    print_row(json_string_value(text), NULL);
}

static void print_section(const char *heading, const json_t *list, void (*print)(json_t *))
{
    if (json_array_size(list) > 0)
        print_heading(heading);
    for (size_t i = 0; i < json_array_size(list); i++)
        print(json_array_get(list, i));
}

static void print_texts(const char *heading, char **texts)
{
    if (*texts)
        print_heading(heading);
    for (; *texts; texts++)
        print_row(*texts, NULL);
}

static void print_door(const json_t *access)
{
    if (json_array_size(json_object_get(access, "repositories")) == 0)
        return;
    print_section("Repositories at the door", json_object_get(access, "repositories"), print_text);
    g_auto(GStrv) names = json_to_strv(json_object_get(access, "writes"));
    g_autofree char *writes = g_strjoinv(", ", names);
    print_row("identity", json_get_string(access, "identity"));
    print_row("gh reads", json_is_true(json_object_get(access, "api")) ? "yes" : "no");
    print_row("gh writes", *writes ? writes : "none");
    print_row("branch to push", json_get_string(access, "branch") ?: "none");
}

static void print_isolation(const json_t *isolation)
{
    print_heading("Isolation");
    print_row(json_get_string(isolation, "kind"), json_get_string(isolation, "origin"));
}

static void print_root(const json_t *root)
{
    if (!json_is_object(root))
        return;
    print_heading("Root");
    print_row(json_get_string(root, "path"), json_get_string(root, "digest") ?: "a directory");
}

static void print_policy(const Record *record)
{
    const json_t *network = record->policy;
    const json_t *trust = record->trust;
    const json_t *tunnels = json_object_get(network, "tunnels");
    if (json_array_size(json_object_get(network, "allow")) + json_array_size(tunnels) == 0)
        print_heading("No host is allowed");
    print_section("Allowed hosts", json_object_get(network, "allow"), print_rule);
    print_section("Model gateways", json_object_get(network, "gateways"), print_gateway);
    print_section("Passed through unread", tunnels, print_tunnel);
    print_proxies(json_object_get(network, "proxies"));
    print_section("Requests that wait for an approval", record->asks, print_rule);
    print_door(record->access);
    print_section("Brokered credentials", json_object_get(network, "credentials"), print_binding);
    print_texts("Variables", record->variables);
    print_isolation(record->isolation);
    print_root(record->rootfs);
    print_section("Settings", record->settings, print_setting);
    print_section("Granted by `postern trust`", json_object_get(trust, "granted"), print_request);
    print_section("Waiting for `postern trust`", json_object_get(trust, "waiting"), print_request);
    print_texts("Warnings", record->warnings);
}

int command_policy(char ***argv)
{
    g_auto(RunSpec) spec = {0};
    if (!run_flags_parse(argv, FORM_POLICY, &spec))
        return EXIT_FAILED;
    Progress progress;
    progress_init(&progress, spec.quiet);
    g_autofree char *state = progress_open_state(&progress);
    if (!state)
        return EXIT_FAILED;

    g_autoptr(GError) error = NULL;
    g_autoptr(Policy) policy = run_resolve_policy(
        state, &(Launch){MODE_COMMAND, spec, &local_credentials}, &progress.observer, &error);
    if (!policy) {
        term_say("%s", error->message);
        return EXIT_FAILED;
    }
    g_autoptr(Record) record = record_new("");
    run_policy_describe(policy, record);
    g_autoptr(json_t) described = record_part_to_json(record, RECORD_POLICY);
    if (spec.json)
        term_print_json(described);
    else
        print_policy(record);
    return 0;
}
