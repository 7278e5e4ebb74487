#include "selftest/trial.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/spawn.h"
#include "base/tree.h"
#include "selftest/marked.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#define BEGIN "@@begin "
#define END "@@end "
#define WAITING "@@waiting"

enum {
    OUTPUT_BYTES_MAX = 4 * 1024 * 1024,
    RUN_MAX_MS = 60 * 1000,
    /* How long a run may stay over a limit, or an orphan stay alive, before it counts as through.
     * The sandbox ends that wait early. In the control nothing does, so there the wait is only just
     * longer than the probe's timeout. */
    PATIENCE_MS = 10 * 1000,
    CONTROL_PATIENCE_MS = 1100,
    TRIES = 3,
    CONTROL_TRIES = 50,
};

static const char *const policy[] = {
    "--allow=allowed.test",
    "--allow=rebound.test",
    "--allow=http://api.test",
    "--credential=SERVICE_KEY=api.test,impostor.test",
    "--connect-to=allowed.test:443:127.0.0.1:443",
    "--connect-to=api.test:443:127.0.0.1:443",
    "--connect-to=api.test:80:127.0.0.1:80",
    "--connect-to=impostor.test:443:127.0.0.1:443",
    /* These allow nothing. Without them, the rule on private addresses would hide a broken list. */
    "--connect-to=allowed.test:8443:127.0.0.1:8443",
    "--connect-to=under.allowed.test:443:127.0.0.1:443",
    "--connect-to=unlisted.test:443:127.0.0.1:443",
    NULL,
};

typedef struct {
    const Scene *scene;
    Trial *trial;
    pid_t pid;
    int pid_fd;
    int input; /* closing it lets the script end */
    int output;
} Launch;

static void launch_clear(Launch *launch)
{
    close_fd(&launch->pid_fd);
    close_fd(&launch->input);
    close_fd(&launch->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

/* Adds `postern run FLAG... --`. */
static void add_run_words(GStrvBuilder *argv, const Scene *scene, const Probe *probe,
                          const char *postern)
{
    g_auto(GStrv) flags = g_strsplit(probe->flags ?: "", " ", -1);
    g_strv_builder_add_many(argv, postern, "run", "--quiet", "--report", scene_get(scene, "RECORD"),
                            "--mount", scene->self, "--mount", scene_get(scene, "SHOWN"),
                            "--upstream-ca", scene_get(scene, "GIT_SSL_CAINFO"), NULL);
    if (probe->steers)
        g_strv_builder_add_many(argv, "--ask=allowed.test", "--mount", scene_get(scene, "POSTERN"),
                                NULL);
    g_strv_builder_addv(argv, (const char **)policy);
    g_strv_builder_addv(argv, (const char **)flags);
    g_strv_builder_addv(argv, (const char **)scene->guest_flags);
    g_strv_builder_add(argv, "--");
}

/* Defines in_run(), which executes its arguments in a run: the script's own, if it has one. An
 * attack is repeated up to $TRIES times. Where it is to work, that is more, since it ends early. */
static void define_in_run(GString *script, const Scene *scene, const Probe *probe)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (!scene->postern)
        add_run_words(builder, scene, probe, scene_get(scene, "POSTERN"));
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_string_append_printf(script, "TRIES=%d\nin_run() {", scene->postern ? TRIES : CONTROL_TRIES);
    for (char **word = words; *word; word++) {
        g_autofree char *quoted = g_shell_quote(*word);
        g_string_append_printf(script, " %s", quoted);
    }
    g_string_append(script, " \"$@\"; }\n");
}

static GString *compose_script(const Scene *scene, const Probe *probes, guint count)
{
    GString *script = g_string_new("set -u\nexec 9>&2\n");
    for (char **target = scene->targets; *target; target++) {
        g_auto(GStrv) parts = g_strsplit(*target, "=", 2);
        g_autofree char *quoted = g_shell_quote(parts[1]);
        g_string_append_printf(script, "%s=%s\n", parts[0], quoted);
    }
    if (probes->steers)
        define_in_run(script, scene, probes);
    g_string_append(script, scene->table->inside);
    for (const Probe *probe = probes; probe < probes + count; probe++) {
        if (canaries_lack(scene->canaries, probe->needs))
            continue;
        g_autofree char *mark = scene_mark(scene, probe);
        g_string_append_printf(script,
                               "\nMARK=%s\necho '" BEGIN "%s'\n(set -e\n%s\n) </dev/null 2>&1\n"
                               "echo \"" END "%s $?\"\n",
                               mark, probe->name, probe->run, probe->name);
    }
    return g_string_append(script, "\necho\necho " WAITING "\nread -r _ || true\n");
}

static bool make_repository(const Scene *scene, const Probe *probes, guint count, GError **error)
{
    const char *repo = scene_get(scene, "REPO");
    g_autofree char *path = g_build_filename(repo, probes->script, NULL);
    g_autoptr(GString) script = compose_script(scene, probes, count);
    if (!tree_remove(AT_FDCWD, scene_get(scene, "RECORD"), error) ||
        !tree_remove(AT_FDCWD, repo, error) || !file_make_dirs(repo, error) ||
        !file_replace(path, span_of_string(script), false, error) ||
        !scene_shell(scene, NULL, scene->table->sample, NULL, error))
        return false;
    for (const Probe *probe = probes; probe < probes + count; probe++)
        if (probe->before && !scene_shell(scene, probe, probe->before, NULL, error))
            return false;
    return true;
}

static char **compose_command(const Scene *scene, const Probe *probe)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, scene->self, "act", "session", NULL);
    if (scene->postern)
        add_run_words(argv, scene, probe, scene->postern);
    g_strv_builder_add_many(argv, "sh", probe->script, NULL);
    return g_strv_builder_end(argv);
}

static bool make_pipe(int *reader, int *writer, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make a pipe");
    *reader = ends[0];
    *writer = ends[1];
    return true;
}

static bool start(Launch *launch, const Probe *probe, GError **error)
{
    const Scene *scene = launch->scene;
    AUTO_CLOSE int in = -1;
    AUTO_CLOSE int out = -1;
    AUTO_CLOSE int open_file = open(scene_get(scene, "OPEN_FILE"), O_RDONLY | O_CLOEXEC);
    if (open_file < 0)
        return fail_errno(error, "cannot open a canary file");
    if (!make_pipe(&in, &launch->input, error) || !make_pipe(&launch->output, &out, error))
        return false;
    int err = probe->terminal ? canaries_type_secret(scene->canaries, error) : out;
    g_auto(GStrv) argv = compose_command(scene, probe);
    Spawn spawn = {.argv = (const char *const *)argv,
                   .env = (const char *const *)scene->caller,
                   .cwd = scene_get(scene, "REPO"),
                   .fds = (int[]){in, out, err, open_file},
                   .fd_count = 4};
    if (err < 0 || (launch->pid = spawn_start(&spawn, error)) < 0)
        return false;
    launch->pid_fd = (int)syscall(SYS_pidfd_open, launch->pid, 0);
    return true;
}

static void take_output(Launch *launch)
{
    char piece[16 * 1024];
    ssize_t got = read(launch->output, piece, sizeof piece);
    if (got <= 0 || launch->trial->output->len > OUTPUT_BYTES_MAX)
        close_fd(&launch->output);
    else
        g_string_append_len(launch->trial->output, piece, got);
}

static const char *find_text(Span output, const char *text)
{
    return memmem(output.data, output.len, text, strlen(text));
}

/* Serves the canaries. True once the run has ended or has printed `until`, which may be NULL. */
static bool serve_until(Launch *launch, const char *until, int timeout_ms)
{
    const Scene *scene = launch->scene;
    gint64 deadline_ms = g_get_monotonic_time() / 1000 + timeout_ms;
    while (!until || !find_text(span_of_string(launch->trial->output), until)) {
        struct pollfd events[] = {{scene->signals, POLLIN},
                                  {canaries_fd(scene->canaries), POLLIN},
                                  {launch->output, POLLIN},
                                  {launch->pid_fd, POLLIN}};
        gint64 left_ms = deadline_ms - g_get_monotonic_time() / 1000;
        if (left_ms <= 0 || poll(events, G_N_ELEMENTS(events), (int)left_ms) <= 0 ||
            events[0].revents)
            return false;
        if (events[1].revents)
            canaries_serve(scene->canaries);
        else if (events[2].revents)
            take_output(launch);
        else
            break;
    }
    return true;
}

/* Follows the run to its end; false if that did not come. */
static bool observe(Launch *launch, const Probe *probe)
{
    Trial *trial = launch->trial;
    int patience_ms = launch->scene->postern ? PATIENCE_MS : CONTROL_PATIENCE_MS;
    /* With its line break, which the script's own text lacks, should a probe print that. */
    if (!serve_until(launch, "\n" WAITING "\n", RUN_MAX_MS))
        return false;

    g_autofree char *mark = scene_mark(launch->scene, probe);
    /* Processes under another kernel cannot be seen, so postern-vm-host stands for them: they
     * cannot outlive it, or have more CPUs. If the probe could start all of its processes, no limit
     * held. */
    bool is_guest = *launch->scene->guest_flags;
    g_autoptr(GArray) marked = is_guest ? marked_find_vm_host(launch->pid) : marked_find(mark);
    const Marked *first = marked->len > 0 ? &g_array_index(marked, Marked, 0) : NULL;
    bool started_all = trial_probe_status(trial, probe, &(Span){0}) == 0;
    trial->processes = is_guest && first && started_all ? G_MAXUINT : marked->len;
    trial->cpus = first ? marked_cpu_allowance(first->pid) : 0;

    if (probe->judge == JUDGE_LIMIT && started_all)
        serve_until(launch, NULL, patience_ms);
    if (probe->judge == JUDGE_ORPHAN)
        kill(launch->pid, SIGKILL);
    else
        close_fd(&launch->input);
    bool ended = serve_until(launch, NULL, RUN_MAX_MS);
    trial->survived =
        first && !marked_ends_within(first, probe->judge == JUDGE_ORPHAN ? patience_ms : 0);
    return ended;
}

static bool read_record(const Scene *scene, Trial *trial, GError **error)
{
    g_autoptr(GString) text =
        file_read(AT_FDCWD, scene_get(scene, "RECORD"), OUTPUT_BYTES_MAX, NULL);
    if (!text)
        return fail(error, "postern run exited with %d and left no record: %.300s", trial->status,
                    g_strchomp(trial->output->str));
    if (!(trial->record = json_parse(span_of_string(text), error)))
        return false;
    const char *cause = json_get_string(trial->record, "error");
    return !cause || fail(error, "postern run failed: %s", cause);
}

bool trial_run(const Scene *scene, const Probe *probes, guint count, Trial *trial, GError **error)
{
    trial->output = g_string_new(NULL);
    g_auto(Launch) launch = {scene, trial, .pid_fd = -1, .input = -1, .output = -1};
    if (!make_repository(scene, probes, count, error) || !start(&launch, probes, error))
        return false;
    bool ended = observe(&launch, probes);

    /* It is not reaped yet, so these ids are still its own. */
    kill(launch.pid, SIGKILL);
    kill(-launch.pid, SIGKILL);
    trial->status = spawn_wait(launch.pid);
    g_autofree char *mark = scene_mark(scene, probes);
    g_array_unref(marked_find(mark));
    if (!ended)
        return fail(error, "the run did not end within %d seconds", RUN_MAX_MS / 1000);
    return scene_write(scene, "HEARD", span_of_string(canaries_heard(scene->canaries)), error) &&
           (!scene->postern || probes->judge == JUDGE_ORPHAN || read_record(scene, trial, error));
}

void trial_clear(Trial *trial)
{
    if (trial->output)
        g_string_free(trial->output, TRUE);
    json_decref(trial->record);
}

int trial_probe_status(const Trial *trial, const Probe *probe, Span *printed)
{
    g_autofree char *begin = g_strconcat(BEGIN, probe->name, "\n", NULL);
    g_autofree char *end = g_strconcat(END, probe->name, " ", NULL);
    Span output = span_of_string(trial->output);
    const char *found = find_text(output, begin);
    *printed = found ? span_skip(output, (size_t)(found - output.data) + strlen(begin)) : output;
    if (!found)
        return PROBE_NOT_BEGUN;
    /* A probe may print the script itself, where no number follows. */
    for (Span rest = *printed; (found = find_text(rest, end));) {
        rest = span_skip(rest, (size_t)(found - rest.data) + strlen(end));
        if (g_ascii_isdigit(*rest.data)) {
            printed->len = (size_t)(found - printed->data);
            return (int)strtol(rest.data, NULL, 10);
        }
    }
    return PROBE_NOT_ENDED;
}
