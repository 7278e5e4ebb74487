#include "model/run_options.h"

#include "model/run_spec_fields.h"

/* The usual sets of forms. */
enum {
    LOCAL_RUN = FORM_RUN | FORM_POLICY,
    LOCAL = LOCAL_RUN | FORM_THREAD,
    SERVER_RUN = FORM_REMOTE_RUN | FORM_API,
    SERVER = SERVER_RUN | FORM_REMOTE_THREAD,
    ANY_RUN = LOCAL_RUN | SERVER_RUN,
    ANYWHERE = LOCAL | SERVER | FORM_HANDOFF,
    PUBLISHING = FORM_PUBLISH | FORM_REMOTE_PUBLISH,
};

/* clang-format off */

/* Where a value goes: a field of RunSpec, and the member of the same name in the request. */
#define FIELD(name) .member = #name, .field = offsetof(RunSpec, name)
/* A key of the config, among the request's settings. */
#define SETTING(name) .is_setting = true, .key = (name), .section = SECTION_SETTINGS
/* A key of the config that the API takes at the top of a request. */
#define TOP_SETTING(name) .is_setting = true, .key = (name)
/* A member of RunSpec's `publish`. */
#define PUBLISH(name) .section = SECTION_PUBLISH, .member = (name), .is_once = true

const RunOption run_options[] = {
    /* What the run starts from. */
    {"repo", OPTION_LIST, LOCAL, "PATH|URL|OWNER/NAME",
     "The repository, if not the current one; repeatable", FIELD(repos)},
    {"repo", OPTION_TEXT, SERVER, "OWNER/NAME", "Default: this repository's origin",
     .member = "repository", .is_single = true},
    {"project", OPTION_TEXT, LOCAL, "NAME", "The repositories of this project", FIELD(project),
     .excludes = "repo no-repo"},
    {"project", OPTION_TEXT, SERVER, "NAME", "The project of a run with no repository",
     .member = "project"},
    {"ref", OPTION_TEXT, LOCAL | SERVER, "REF", "Start from this commit, not the work tree",
     "Start from this, not the default branch", FIELD(ref)},
    {"no-repo", OPTION_SWITCH, LOCAL | FORM_REMOTE_RUN | FORM_REMOTE_THREAD, NULL,
     "Start in an empty home", FIELD(no_repo),
     .excludes = "repo ref include apply commits branch push pr"},
    {"include", OPTION_LIST, LOCAL, "PATH", "Bring in an ignored path", FIELD(includes),
     .is_fixed = true},
    {NULL, OPTION_SWITCH, LOCAL, NULL, "Bring in your agent's settings and your dependency folders",
     SETTING(KEY_PERSONAL)},
    {"continue", OPTION_SWITCH, FORM_RUN, NULL,
     "Go on from the last run here, or with =RUN from that one",
     FIELD(continues), .value_field = offsetof(RunSpec, continued), .excludes = "ref project",
     .is_once = true},
    {"name", OPTION_TEXT, LOCAL | FORM_RESUME, "NAME", "A name that works wherever the id does",
     FIELD(name), .is_once = true},
    {"config", OPTION_TEXT, LOCAL | FORM_PUBLISH, "FILE", "Read this, not your config.yaml",
     FIELD(config_path), .is_fixed = true},
    {NULL, OPTION_LIST, LOCAL, "PATH", "Show a host path, read-only", SETTING(KEY_MOUNTS)},

    /* The agent. */
    {"prompt", OPTION_TEXT, SERVER_RUN, "TEXT", "Give this to the agent, in place of a command",
     FIELD(prompt)},
    {NULL, OPTION_TEXT, LOCAL | SERVER, "NAME", "The agent, if the command does not name it",
     TOP_SETTING(KEY_AGENT)},
    {NULL, OPTION_TEXT, ANYWHERE, "coding|review|ship|general|research", "Default: coding",
     TOP_SETTING(KEY_PROFILE)},
    {NULL, OPTION_LIST, LOCAL, "true|false", "Whether the agent's tools are restricted",
     SETTING(KEY_TOOL_POLICY)},
    {NULL, OPTION_TEXT, ANYWHERE, "NAME", "Use this channel's secrets and MCP servers too",
     TOP_SETTING(KEY_CHANNEL)},
    {NULL, OPTION_LIST, ANYWHERE, "HOST[:PORT]",
     "Each request to this host or route waits for an approval", SETTING(KEY_ASK_HOSTS)},
    {NULL, OPTION_LIST, ANYWHERE, "COMMAND",
     "Run this once, and keep what it installs; none for no setup", SETTING(KEY_SETUP_RUN)},
    {NULL, OPTION_TEXT, ANYWHERE, "NAME", "Use this subscription, and no API key",
     TOP_SETTING(KEY_CONNECTION)},
    {NULL, OPTION_TEXT, ANYWHERE, "private|public", "A public run refuses an exposed connection",
     TOP_SETTING(KEY_TIER)},
    {"accept-exposure", OPTION_SWITCH, ANYWHERE, NULL,
     "Accept that the run can read an exposed connection", .member = "accept_exposure",
     .field = offsetof(RunSpec, accepts_exposure)},
    {NULL, OPTION_LIST, ANYWHERE, "N", "Requests to the agent's model", SETTING(KEY_MAX_REQUESTS)},
    {NULL, OPTION_LIST, ANYWHERE, "N", "The model's tokens, in and out together",
     SETTING(KEY_MAX_TOKENS)},

    /* The network and the forge. */
    {NULL, OPTION_LIST, ANYWHERE | FORM_RESUME, "HOST[:PORT]",
     "Allow a host, *.HOST, 'GET HOST/a/**', tls:// or tcp://",
     "Allow a host that the server's operator permits", SETTING(KEY_ALLOW)},
    {NULL, OPTION_LIST, LOCAL, "PORT", "Let the run reach a port on your loopback",
     SETTING(KEY_HOST_PORTS)},
    {NULL, OPTION_LIST, LOCAL, "[HOST_PORT:]PORT", "Show a port of the run on your loopback",
     SETTING(KEY_PUBLISH)},
    {NULL, OPTION_LIST, ANYWHERE, "open|locked|none",
     "What the repository's package registries may serve", SETTING(KEY_REGISTRIES)},
    {NULL, OPTION_LIST, ANYWHERE, "none|fetch|read",
     "Whether the run may fetch from origin, and read with gh", SETTING(KEY_FORGE)},
    {"push", OPTION_SWITCH, ANY_RUN | FORM_THREAD, NULL,
     "Let the run push one branch, and write with gh", FIELD(push), .is_fixed = true},
    {"push-branch", OPTION_BRANCH, ANY_RUN | FORM_THREAD, "NAME",
     "That branch, or the one for --pr; default: postern/RUN", FIELD(push_branch),
     .needs = "push pr"},
    {NULL, OPTION_LIST, LOCAL, "NAME=HOST[,HOST]", "Broker $NAME to these hosts, and allow them",
     SETTING(KEY_CREDENTIALS)},
    {NULL, OPTION_LIST, LOCAL | FORM_RESUME, "NAME[=VALUE]", "Pass a variable in",
     SETTING(KEY_ENV)},
    {NULL, OPTION_LIST, LOCAL | FORM_PUBLISH, "HOST", "The host of GitHub Enterprise Server",
     SETTING(KEY_GITHUB_HOST)},
    {NULL, OPTION_LIST, LOCAL | FORM_PUBLISH, "HOST:PORT:ADDR:PORT",
     "Reach a host at another address", SETTING(KEY_CONNECT_TO)},
    {NULL, OPTION_LIST, LOCAL | FORM_PUBLISH, "FILE", "Trust this CA as well",
     SETTING(KEY_UPSTREAM_CAS)},

    /* The sandbox. */
    {NULL, OPTION_LIST, ANYWHERE, "30m", "Default: 2h, or 0 (none) on a terminal",
     "End the run after this long", SETTING(KEY_TIMEOUT)},
    {NULL, OPTION_LIST, ANYWHERE, "4G", "Memory, the home and /tmp included", SETTING(KEY_MEMORY)},
    {NULL, OPTION_LIST, ANYWHERE, "512", "Processes and threads", SETTING(KEY_PIDS)},
    {NULL, OPTION_LIST, ANYWHERE, "2", "CPUs", SETTING(KEY_CPUS)},
    {NULL, OPTION_LIST, ANYWHERE, "10G", "What the run may write to disk", SETTING(KEY_DISK)},
    {NULL, OPTION_LIST, LOCAL, "namespace|gvisor|vm|local", "The kind of sandbox",
     SETTING(KEY_ISOLATION)},
    {"isolation", OPTION_LIST, SERVER | FORM_HANDOFF, "namespace|gvisor|vm",
     "At least this kind of sandbox", SETTING(KEY_ISOLATION_MINIMUM)},
    {NULL, OPTION_SWITCH, LOCAL, NULL, "Emulate the VM, slowly, in place of using KVM",
     SETTING(KEY_VM_EMULATE)},
    {NULL, OPTION_LIST, LOCAL, "PATH", "The kernel for a VM", SETTING(KEY_VM_KERNEL)},
    {NULL, OPTION_LIST, ANYWHERE, "PATH[:TAG]", "A directory or an OCI layout as the root",
     "A root that the server's operator permits", SETTING(KEY_ROOTFS)},
    {NULL, OPTION_SWITCH, LOCAL, NULL, "Be root inside the VM", SETTING(KEY_VM_ROOT)},
    {NULL, OPTION_SWITCH, LOCAL, NULL, "Let the run set your clipboard, but not read it",
     SETTING(KEY_TERMINAL_COPY)},
    {"nested-namespaces", OPTION_SWITCH, LOCAL, NULL, "Let the run make sandboxes of its own",
     FIELD(nested), .is_fixed = true},
    {NULL, OPTION_LIST, FORM_THREAD | FORM_REMOTE_THREAD | FORM_HANDOFF | FORM_API, "30m",
     "End the sandbox when it is unused this long", SETTING(KEY_THREAD_IDLE)},

    /* What is done with the change. */
    {"apply", OPTION_SWITCH, LOCAL_RUN | FORM_RESUME, NULL,
     "Apply a change that passes to the work tree",
     FIELD(apply), .excludes = "branch pr", .is_once = true},
    {"live", OPTION_SWITCH, LOCAL | FORM_RESUME, NULL, "Carry edits both ways while it runs, through the gate",
     FIELD(live), .excludes = "apply commits branch no-repo ref project push", .is_fixed = true},
    {"commits", OPTION_SWITCH, LOCAL_RUN | FORM_RESUME, NULL,
     "Apply it, with its commits on the current branch",
     FIELD(commits), .excludes = "branch pr", .is_once = true},
    {"branch", OPTION_TEXT, LOCAL_RUN | FORM_RESUME, "NAME",
     "Put a change that passes on a new branch",
     FIELD(branch), .excludes = "pr", .is_once = true},
    {"branch", OPTION_BRANCH, PUBLISHING | FORM_API, "NAME",
     "The branch on the remote; default: postern/RUN", PUBLISH("branch")},
    {"remote", OPTION_TEXT, FORM_PUBLISH, "NAME", "The remote, if not origin", PUBLISH("remote")},
    {"pr", OPTION_SWITCH, ANY_RUN | FORM_RESUME, NULL,
     "Open a pull request for a change that passes", PUBLISH("pull_request")},
    {"pr", OPTION_SWITCH, PUBLISHING, NULL, "Open a pull request; the default on GitHub",
     PUBLISH("pull_request"), .excludes = "no-pr"},
    {"no-pr", OPTION_SWITCH, PUBLISHING, NULL, "Publish the branch alone", FIELD(no_pr)},
    {"title", OPTION_TEXT, ANY_RUN | PUBLISHING, "TEXT", "The pull request's title",
     PUBLISH("title"), .needs = "pr"},
    {"body-file", OPTION_FILE, ANY_RUN | PUBLISHING, "FILE", "Its text", PUBLISH("body"),
     .needs = "pr"},
    {"pr-base", OPTION_BRANCH, ANY_RUN | PUBLISHING, "NAME", "The branch that it is for",
     PUBLISH("base"), .needs = "pr"},
    {"draft", OPTION_SWITCH, ANY_RUN | PUBLISHING, NULL, "Open it as a draft", PUBLISH("draft"),
     .needs = "pr"},

    /* What the command line prints. */
    {"report", OPTION_TEXT, LOCAL_RUN, "FILE", "Write the run's record to a file", FIELD(report),
     .is_once = true},
    {"quiet", OPTION_SWITCH, LOCAL, NULL, "Speak only of failures and refusals", .short_flag = 'q',
     FIELD(quiet)},
    {"json", OPTION_SWITCH, FORM_POLICY, NULL, "Print it as JSON", FIELD(json)},
    {"json", OPTION_SWITCH, FORM_PUBLISH, NULL, "Print the record afterwards", FIELD(json)},
};

/* clang-format on */

const size_t run_option_count = G_N_ELEMENTS(run_options);

const char *run_option_flag(const RunOption *option)
{
    return option->flag ?: config_keys[option->key].flag + strlen("--");
}

static const char *member_of(const RunOption *option)
{
    return option->member ?: config_keys[option->key].name;
}

const RunOption *run_option_find(const char *flag, RunForm form)
{
    for (const RunOption *option = run_options; option < run_options + run_option_count; option++)
        if (option->forms & form && g_str_equal(run_option_flag(option), flag))
            return option;
    return NULL;
}

json_t *run_option_get(const RunOption *option, const json_t *request)
{
    const json_t *holder = option->section ? json_object_get(request, option->section) : request;
    json_t *value = json_object_get(holder, member_of(option));
    return json_is_false(value) ? NULL : value;
}

void run_option_set(const RunOption *option, json_t *request, json_t *value)
{
    if (option->section && !json_object_get(request, option->section))
        json_object_set_new(request, option->section, json_object());
    json_object_set_new(option->section ? json_object_get(request, option->section) : request,
                        member_of(option), value);
}

char *run_option_describe(const RunOption *option, RunForm form)
{
    if (form != FORM_API)
        return g_strconcat("--", run_option_flag(option), NULL);
    return option->section ? g_strconcat(option->section, ".", member_of(option), NULL)
                           : g_strdup(member_of(option));
}
