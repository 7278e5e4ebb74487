/* The table of config keys that config.h declares. Each row gives a key's name, its flag, its
 * shape, what a repository may do with it, and the functions that parse and print its value. A
 * parser's error is shown after the setting's origin and the key's name. */
#include "base/units.h"
#include "policy/config/config.h"
#include "policy/config/isolation.h"
#include "policy/config/profile.h"
#include "policy/config/project.h"
#include "policy/config/rootfs.h"
#include "policy/egress/host_rule.h"
#include "policy/forge/github/writes.h"
#include "tty/keys.h"

enum {
    PIDS_MIN = 2, /* init is one of them */
    PIDS_MAX = 4 << 20,
    MEMORY_MIN_BYTES = 8 << 20,
    CPUS_MAX = 4096,
    PATTERN_BYTES_MAX = 256,
};

static bool parse_host(Setting *setting, GError **error)
{
    HostPattern pattern;
    if (!host_pattern_parse(setting->text, &pattern, error))
        return false;
    g_free(setting->text);
    setting->text = host_pattern_print(&pattern);
    return true;
}

static bool parse_duration(Setting *setting, GError **error)
{
    return units_parse_duration(setting->text, &setting->number, error);
}

static bool parse_deadline(Setting *setting, GError **error)
{
    return parse_duration(setting, error) &&
           (setting->number > 0 || fail(error, "the duration must be above zero"));
}

static char *print_duration(uint64_t ms)
{
    return ms ? units_format_duration(ms) : g_strdup("none");
}

static bool parse_size(Setting *setting, GError **error)
{
    return units_parse_size(setting->text, &setting->number, error);
}

static bool parse_memory(Setting *setting, GError **error)
{
    return parse_size(setting, error) &&
           (setting->number >= MEMORY_MIN_BYTES ||
            fail(error, "%s is too little memory for a run to start; give at least 8M",
                 setting->text));
}

static bool parse_whole(Setting *setting, uint64_t least, uint64_t most, GError **error)
{
    return g_ascii_string_to_unsigned(setting->text, 10, least, most, &setting->number, NULL) ||
           fail(error,
                "\"%.80s\" is not a whole number between %" G_GUINT64_FORMAT
                " and %" G_GUINT64_FORMAT,
                setting->text, least, most);
}

static bool parse_pids(Setting *setting, GError **error)
{
    return parse_whole(setting, PIDS_MIN, PIDS_MAX, error);
}

static bool parse_count(Setting *setting, GError **error)
{
    return parse_whole(setting, 1, INT32_MAX, error);
}

static char *print_count(uint64_t count)
{
    return g_strdup_printf("%" G_GUINT64_FORMAT, count);
}

static bool parse_cpus(Setting *setting, GError **error)
{
    char *end = NULL;
    double cpus = g_ascii_strtod(setting->text, &end);
    if (*end != '\0' || !(cpus >= 0.01 && cpus <= CPUS_MAX))
        return fail(error, "\"%.80s\" is not a number between 0.01 and %d", setting->text,
                    CPUS_MAX);
    setting->number = (uint64_t)(cpus * 1000 + 0.5);
    return true;
}

static char *print_cpus(uint64_t millicpus)
{
    return g_strdup_printf("%.7g", (double)millicpus / 1000);
}

static bool parse_switch(Setting *setting, GError **error)
{
    Span text = span_of(setting->text);
    setting->number = span_is_caseless(text, "true");
    return setting->number || span_is_caseless(text, "false") ||
           fail(error, "\"%.80s\" is not true or false", setting->text);
}

static char *print_switch(uint64_t on)
{
    return g_strdup(on ? "true" : "false");
}

static bool parse_tier(Setting *setting, GError **error)
{
    Span text = span_of(setting->text);
    return span_is_caseless(text, "private") || span_is_caseless(text, "public") ||
           fail(error, "\"%.80s\" is not private or public", setting->text);
}

/* A mode's number is its place in the list, from 1. */
static const char *const registries_modes[] = {"none", "locked", "open", NULL};
static const char *const forge_modes[] = {"none", "fetch", "read", NULL};

static bool parse_mode(Setting *setting, const char *const *modes, GError **error)
{
    for (setting->number = 1; modes[setting->number - 1]; setting->number++)
        if (span_is_caseless(span_of(setting->text), modes[setting->number - 1]))
            return true;
    g_autofree char *list = g_strjoinv(", ", (char **)modes);
    return fail(error, "\"%.80s\" is not one of %s", setting->text, list);
}

static bool parse_registries(Setting *setting, GError **error)
{
    return parse_mode(setting, registries_modes, error);
}

static char *print_registries(uint64_t mode)
{
    return g_strdup(registries_modes[mode - 1]);
}

static bool parse_forge(Setting *setting, GError **error)
{
    return parse_mode(setting, forge_modes, error);
}

static char *print_forge(uint64_t mode)
{
    return g_strdup(forge_modes[mode - 1]);
}

static bool parse_one_host(Setting *setting, GError **error)
{
    return parse_host(setting, error) &&
           (setting->text[0] != '*' || fail(error, "expected one host, with no wildcard"));
}

static bool parse_app_id(Setting *setting, GError **error)
{
    const char *id = setting->text;
    return !id[strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".")] ||
           fail(error,
                "expected the GitHub App's id or client id, as its settings page shows them");
}

static void lower(Setting *setting)
{
    for (char *at = setting->text; *at; at++)
        *at = g_ascii_tolower(*at);
}

static bool parse_write(Setting *setting, GError **error)
{
    const char *other = setting->key == KEY_ASK_FORGE ? "push" : "none";
    lower(setting);
    g_auto(GStrv) names = writes_policy_names();
    g_autofree char *list = g_strjoinv(", ", names);
    return g_strv_contains((const char *const *)names, setting->text) ||
           g_str_equal(setting->text, other) ||
           fail(error, "\"%.80s\" is not one of %s, %s", setting->text, other, list);
}

static bool parse_link(Setting *setting, GError **error)
{
    return g_regex_match_simple("^https://[A-Za-z0-9.-]+(:[0-9]+)?(/[A-Za-z0-9._~/-]*)?$",
                                setting->text, G_REGEX_DOLLAR_ENDONLY, 0) ||
           fail(error, "expected the start of a link, such as https://docs.example.com/guide");
}

static bool parse_project(Setting *setting, GError **error)
{
    g_autoptr(GPtrArray) remotes = project_read(setting, NULL, error);
    return remotes != NULL;
}

/* A pattern that can match nothing would promise a protection that is not there. */
static bool parse_path_pattern(Setting *setting, GError **error)
{
    const char *text = setting->text;
    g_autofree char *framed = g_strconcat("/", text, "/", NULL);
    if (strlen(text) > PATTERN_BYTES_MAX)
        return fail(error, "a pattern can have at most %d bytes", PATTERN_BYTES_MAX);
    if (text[0] == '!')
        return fail(
            error,
            "\"%s\": a pattern cannot be negated with !; list only the paths that should match",
            text);
    if (strchr(text, '\\'))
        return fail(error, "\"%s\": write a path with /, not \\", text);
    if (text[strspn(text, "./")] == '\0' || strstr(framed, "/../"))
        return fail(error, "\"%s\" names no path inside the repository", text);
    return true;
}

/* The name becomes an argument of the agent, so it must not look like an option. */
static bool parse_model(Setting *setting, GError **error)
{
    return g_regex_match_simple("^[A-Za-z0-9][][A-Za-z0-9._:/@-]{0,200}$", setting->text,
                                G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0) ||
           fail(error, "\"%.80s\" is not the name of a model", setting->text);
}

static bool parse_severity(Setting *setting, GError **error)
{
    return parse_mode(setting, (const char *const[]){CONFIG_SEVERITIES, NULL}, error);
}

static bool parse_review_files(Setting *setting, GError **error)
{
    return parse_whole(setting, 1, CONFIG_REVIEW_FILES_MAX, error);
}

static bool parse_comments(Setting *setting, GError **error)
{
    return parse_whole(setting, 0, CONFIG_REVIEW_FINDINGS_MAX, error);
}

static bool parse_findings(Setting *setting, GError **error)
{
    return parse_whole(setting, 1, CONFIG_REVIEW_FINDINGS_MAX, error);
}

static bool parse_profile(Setting *setting, GError **error)
{
    lower(setting);
    g_autoptr(json_t) profile = profile_find(setting->text, error);
    return profile != NULL;
}

static bool parse_channel(Setting *setting, GError **error)
{
    lower(setting);
    return !setting->text[strspn(setting->text, G_CSET_a_2_z G_CSET_DIGITS "._-")] ||
           fail(error, "a channel's name may have only letters, digits, '.', '_' and '-'");
}

static bool parse_escape_key(Setting *setting, GError **error)
{
    return tty_keys_parse_name(setting->text) >= 0 ||
           fail(error,
                "\"%.80s\" cannot be the escape key; give one such as ctrl-] or ctrl-q, or none",
                setting->text);
}

bool config_check_variable(const char *name, GError **error)
{
    if (!*name || g_ascii_isdigit(*name) ||
        name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")] != '\0')
        return fail(error, "expected the name of a variable, such as API_KEY, with no $");
    return true;
}

bool config_is_kms_arn(const char *text)
{
    return g_regex_match_simple(
        "^arn:aws[a-z-]*:kms:[a-z0-9-]{1,40}:[0-9]+:(key|alias)/[A-Za-z0-9/_-]+$", text,
        G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0);
}

static bool parse_kms_key(Setting *setting, GError **error)
{
    return config_is_kms_arn(setting->text) ||
           fail(error,
                "expected the ARN of an AWS KMS key, such as arn:aws:kms:REGION:ACCOUNT:key/ID");
}

static bool parse_asked_host(Setting *setting, GError **error)
{
    return host_rule_parse(setting, error) &&
           (json_object_size(setting->details) ==
                (json_object_get(setting->details, "routes") != NULL) ||
            fail(error, "the edge does not read a tls:// or tcp:// connection, so its requests "
                        "cannot wait for an approval; give the host without that prefix"));
}

const ConfigKeyInfo config_keys[KEY_COUNT] = {
    [KEY_ALLOW] = {"allow", "--allow", SHAPE_HOSTS, REPOSITORY_ASKS, host_rule_parse},
    [KEY_CEILING] = {"ceiling", NULL, SHAPE_LIST, REPOSITORY_NEVER, parse_host},
    [KEY_REGISTRIES] = {"registries", "--registries", SHAPE_ONE, REPOSITORY_LOWERS,
                        parse_registries, print_registries},
    [KEY_FORGE] = {"forge", "--forge", SHAPE_ONE, REPOSITORY_LOWERS, parse_forge, print_forge},

    [KEY_GITHUB_HOST] = {"github.host", "--github-host", SHAPE_ONE, REPOSITORY_NEVER,
                         parse_one_host},
    [KEY_GITHUB_APP_ID] = {"github.app_id", NULL, SHAPE_ONE, REPOSITORY_NEVER, parse_app_id},
    [KEY_GITHUB_KEY_FILE] = {"github.key_file", NULL, SHAPE_ONE, REPOSITORY_NEVER, .is_path = true},
    [KEY_GITHUB_WRITES] = {"github.writes", NULL, SHAPE_LIST, REPOSITORY_NEVER, parse_write},
    [KEY_GITHUB_LINKS] = {"github.links", NULL, SHAPE_LIST, REPOSITORY_NEVER, parse_link},
    [KEY_PROJECTS] = {"projects", NULL, SHAPE_NAMED, REPOSITORY_NEVER, parse_project},

    /* These keys reach into the user's machine, environment or credentials. */
    [KEY_HOST_PORTS] = {"host_ports", "--host-port", SHAPE_LIST, REPOSITORY_NEVER},
    [KEY_PUBLISH] = {"publish", "--publish", SHAPE_LIST, REPOSITORY_NEVER},
    [KEY_CONNECT_TO] = {"connect_to", "--connect-to", SHAPE_LIST, REPOSITORY_NEVER},
    [KEY_UPSTREAM_CAS] = {"upstream_cas", "--upstream-ca", SHAPE_LIST, REPOSITORY_NEVER,
                          .is_path = true},
    [KEY_CREDENTIALS] = {"credentials", "--credential", SHAPE_PAIRS, REPOSITORY_NEVER},
    [KEY_ENV] = {"env", "--env", SHAPE_PAIRS, REPOSITORY_NEVER},
    [KEY_MOUNTS] = {"mounts", "--mount", SHAPE_LIST, REPOSITORY_NEVER, .is_path = true},
    [KEY_PERSONAL] = {"personal", "--personal", SHAPE_ONE, REPOSITORY_NEVER, parse_switch,
                      print_switch},
    [KEY_INCLUDE] = {"include", NULL, SHAPE_LIST, REPOSITORY_NEVER, parse_path_pattern},
    [KEY_AGENT] = {"agent", "--agent", SHAPE_ONE, REPOSITORY_NEVER},
    [KEY_AGENTS] = {"agents", NULL, SHAPE_NAMED, REPOSITORY_NEVER},
    [KEY_CONNECTION] = {"connection", "--connection", SHAPE_ONE, REPOSITORY_NEVER},
    [KEY_TIER] = {"tier", "--tier", SHAPE_ONE, REPOSITORY_NEVER, parse_tier},
    [KEY_MAX_REQUESTS] = {"budget.requests", "--max-requests", SHAPE_ONE, REPOSITORY_LOWERS,
                          parse_count, print_count},
    [KEY_MAX_TOKENS] = {"budget.tokens", "--max-tokens", SHAPE_ONE, REPOSITORY_LOWERS, parse_count,
                        print_count},

    [KEY_TIMEOUT] = {"limits.timeout", "--timeout", SHAPE_ONE, REPOSITORY_LOWERS, parse_duration,
                     print_duration},
    [KEY_MEMORY] = {"limits.memory", "--memory", SHAPE_ONE, REPOSITORY_LOWERS, parse_memory,
                    units_format_size},
    [KEY_PIDS] = {"limits.pids", "--pids", SHAPE_ONE, REPOSITORY_LOWERS, parse_pids, print_count},
    [KEY_CPUS] = {"limits.cpus", "--cpus", SHAPE_ONE, REPOSITORY_LOWERS, parse_cpus, print_cpus},
    [KEY_DISK] = {"limits.disk", "--disk", SHAPE_ONE, REPOSITORY_LOWERS, parse_size,
                  units_format_size},
    [KEY_LIMITS_REQUIRED] = {"limits.required", NULL, SHAPE_ONE, REPOSITORY_LOWERS, parse_switch,
                             print_switch},

    [KEY_ISOLATION] = {"isolation.kind", "--isolation", SHAPE_ONE, REPOSITORY_NEVER,
                       isolation_parse_kind, isolation_print},
    /* A list, so that no source can take away what another demands. */
    [KEY_ISOLATION_MINIMUM] = {"isolation.minimum", NULL, SHAPE_LIST, REPOSITORY_TIGHTENS,
                               isolation_parse_minimum, isolation_print},
    [KEY_ISOLATION_TIERS] = {"isolation.tiers", NULL, SHAPE_PAIRS, REPOSITORY_TIGHTENS,
                             isolation_parse_scoped},
    [KEY_ISOLATION_PROFILES] = {"isolation.profiles", NULL, SHAPE_PAIRS, REPOSITORY_TIGHTENS,
                                isolation_parse_scoped},
    [KEY_ISOLATION_PROJECTS] = {"isolation.projects", NULL, SHAPE_PAIRS, REPOSITORY_NEVER,
                                isolation_parse_scoped},
    [KEY_VM_EMULATE] = {"vm.emulate", "--emulate", SHAPE_ONE, REPOSITORY_NEVER, parse_switch,
                        print_switch},
    [KEY_VM_ROOT] = {"vm.root", "--root-in-vm", SHAPE_ONE, REPOSITORY_ASKS, parse_switch,
                     print_switch},
    [KEY_VM_KERNEL] = {"vm.kernel", "--vm-kernel", SHAPE_ONE, REPOSITORY_NEVER, .is_path = true},
    [KEY_ROOTFS] = {"rootfs", "--rootfs", SHAPE_ONE, REPOSITORY_ASKS, rootfs_parse_name,
                    .is_path = true},
    [KEY_ROOTFS_CEILING] = {"rootfs_ceiling", NULL, SHAPE_LIST, REPOSITORY_NEVER, rootfs_parse_path,
                            .is_path = true},

    [KEY_GATE_PROTECT] = {"gate.protect", NULL, SHAPE_LIST, REPOSITORY_TIGHTENS,
                          parse_path_pattern},
    /* The files that the gate protects are run on the user's machine, or with CI's secrets. */
    [KEY_GATE_UNPROTECT] = {"gate.unprotect", NULL, SHAPE_LIST, REPOSITORY_NEVER,
                            parse_path_pattern},
    [KEY_GATE_FILES] = {"gate.limits.files", NULL, SHAPE_ONE, REPOSITORY_LOWERS, parse_count,
                        print_count},
    [KEY_GATE_LINES] = {"gate.limits.lines", NULL, SHAPE_ONE, REPOSITORY_LOWERS, parse_count,
                        print_count},
    [KEY_GATE_FILE_SIZE] = {"gate.limits.file_size", NULL, SHAPE_ONE, REPOSITORY_LOWERS, parse_size,
                            units_format_size},
    [KEY_GATE_TIMEOUT] = {"gate.limits.timeout", NULL, SHAPE_ONE, REPOSITORY_LOWERS, parse_deadline,
                          print_duration},

    [KEY_REVIEW_ENABLED] = {"review.enabled", NULL, SHAPE_ONE, REPOSITORY_TIGHTENS, parse_switch,
                            print_switch},
    [KEY_REVIEW_AGENT] = {"review.agent", "--agent", SHAPE_ONE, REPOSITORY_TIGHTENS},
    [KEY_REVIEW_MODEL] = {"review.model", "--model", SHAPE_ONE, REPOSITORY_TIGHTENS, parse_model},
    [KEY_REVIEW_DRAFTS] = {"review.drafts", NULL, SHAPE_ONE, REPOSITORY_TIGHTENS, parse_switch,
                           print_switch},
    [KEY_REVIEW_SEVERITY] = {"review.min_severity", "--min-severity", SHAPE_ONE,
                             REPOSITORY_TIGHTENS, parse_severity},
    [KEY_REVIEW_IGNORE] = {"review.ignore", NULL, SHAPE_LIST, REPOSITORY_TIGHTENS,
                           parse_path_pattern},
    [KEY_REVIEW_INSTRUCTIONS] = {"review.instructions", NULL, SHAPE_ONE, REPOSITORY_TIGHTENS},
    [KEY_REVIEW_FILES] = {"review.limits.files", NULL, SHAPE_ONE, REPOSITORY_TIGHTENS,
                          parse_review_files, print_count},
    [KEY_REVIEW_LINES] = {"review.limits.lines", NULL, SHAPE_ONE, REPOSITORY_TIGHTENS, parse_count,
                          print_count},
    [KEY_REVIEW_COMMENTS] = {"review.limits.comments", NULL, SHAPE_ONE, REPOSITORY_TIGHTENS,
                             parse_comments, print_count},
    [KEY_REVIEW_FINDINGS] = {"review.limits.findings", NULL, SHAPE_ONE, REPOSITORY_TIGHTENS,
                             parse_findings, print_count},

    [KEY_PROFILE] = {"profile", "--profile", SHAPE_ONE, REPOSITORY_NEVER, parse_profile},
    [KEY_TOOL_POLICY] = {"tool_policy", "--tool-policy", SHAPE_ONE, REPOSITORY_NEVER, parse_switch,
                         print_switch},
    [KEY_CHANNEL] = {"channel", "--channel", SHAPE_ONE, REPOSITORY_NEVER, parse_channel},
    [KEY_SECRETS_KEY_DIR] = {"secrets.key_dir", NULL, SHAPE_ONE, REPOSITORY_NEVER, .is_path = true},
    [KEY_SECRETS_KMS_KEY] = {"secrets.kms_key", NULL, SHAPE_ONE, REPOSITORY_NEVER, parse_kms_key},
    /* A repository could wear a person down with questions. */
    [KEY_ASK_HOSTS] = {"ask.hosts", "--ask", SHAPE_LIST, REPOSITORY_NEVER, parse_asked_host},
    [KEY_ASK_FORGE] = {"ask.forge", NULL, SHAPE_LIST, REPOSITORY_NEVER, parse_write},
    [KEY_ASK_COMMANDS] = {"ask.commands", NULL, SHAPE_LIST, REPOSITORY_NEVER},
    [KEY_ASK_PATHS] = {"ask.paths", NULL, SHAPE_LIST, REPOSITORY_NEVER, parse_path_pattern},
    [KEY_ASK_TIMEOUT] = {"ask.timeout", NULL, SHAPE_ONE, REPOSITORY_NEVER, parse_deadline,
                         print_duration},
    [KEY_SETUP_RUN] = {"setup.run", "--setup", SHAPE_ONE, REPOSITORY_TIGHTENS},
    [KEY_SETUP_INPUTS] = {"setup.inputs", NULL, SHAPE_LIST, REPOSITORY_TIGHTENS,
                          parse_path_pattern},
    [KEY_SETUP_CREDENTIALS] = {"setup.credentials", NULL, SHAPE_PAIRS, REPOSITORY_NEVER},
    [KEY_CACHE_SIZE] = {"cache.size", "--size", SHAPE_ONE, REPOSITORY_NEVER, parse_size,
                        units_format_size},
    [KEY_THREAD_IDLE] = {"threads.idle", "--idle", SHAPE_ONE, REPOSITORY_NEVER, parse_deadline,
                         print_duration},
    [KEY_TERMINAL_COPY] = {"terminal.copy", "--allow-copy", SHAPE_ONE, REPOSITORY_NEVER,
                           parse_switch, print_switch},
    [KEY_TERMINAL_ESCAPE_KEY] = {"terminal.escape_key", NULL, SHAPE_ONE, REPOSITORY_NEVER,
                                 parse_escape_key},
};

ConfigKey config_key_named(const char *name)
{
    ConfigKey key = 0;
    while (key < KEY_COUNT && !g_str_equal(config_keys[key].name, name))
        key++;
    return key;
}
