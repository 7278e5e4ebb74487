/* A thread's supervisor is a forked child of the command that starts or wakes the thread. The
 * child's stderr is a pipe, which the parent copies to the user, so that start-up errors are
 * seen. When the thread is ready, the child writes a NUL byte and the thread's id, and detaches.
 * Until then it dies with its parent.
 *
 * A thread wakes with the directory and the options of its `postern thread new`. */
#include "cli/thread_start.h"

#include "base/fd.h"
#include "base/helper.h"
#include "base/spawn.h"
#include "change/recovery.h"
#include "cli/progress.h"
#include "credentials/local_source.h"
#include "run/plan/saved_options.h"
#include "run/run.h"
#include "state/record_file.h"
#include "state/thread_files.h"
#include "term/print.h"
#include "thread/thread_exec.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

enum {
    EXIT_BUSY = 3, /* another process holds the thread's lock */
    ID_BYTES_MAX = 64,
};

/* Called in the supervisor when the thread is ready. Its stdout is /dev/null. */
static void announce(const char *id)
{
    prctl(PR_SET_PDEATHSIG, 0);
    (void)fflush(stderr);
    dprintf(STDERR_FILENO, "%c%s\n", '\0', id);
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

/* Reads the command line that an earlier release stored. */
static bool parse_stored_arguments(const json_t *stored, RunSpec *spec)
{
    const json_t *words = json_object_get(stored, "arguments");
    g_auto(GStrv) argv = g_new0(char *, json_array_size(words) + 2);
    argv[0] = g_strdup("thread new");
    for (size_t i = 1; i < json_array_size(words); i++)
        argv[i] = g_strcompress(json_string_value(json_array_get(words, i)) ?: "");
    return run_flags_parse(&argv, FORM_THREAD, spec);
}

static bool enter_directory(const char *cwd, GError **error)
{
    return (cwd && chdir(cwd) == 0) ||
           fail(error,
                "cannot start the thread, because it was made in %s, which is gone; restore the "
                "directory, or start a new thread",
                cwd ?: "a directory");
}

/* With `enters`, first goes to the directory that the thread was made in. */
static bool load_flags(const char *state, const char *id, bool enters, RunSpec *spec)
{
    g_autoptr(GError) error = NULL;
    g_auto(SavedOptions) saved = {0};
    g_autoptr(json_t) stored = thread_load_command_line(state, id, &error);
    if (stored) {
        saved.cwd = helper_decode_path(json_object_get(stored, "cwd"));
    } else if (error->code == ENOENT) {
        g_clear_error(&error);
        saved_options_load(state, id, FORM_THREAD, &saved, &error);
    }
    if (!error && (!enters || enter_directory(saved.cwd, &error))) {
        if (stored)
            return parse_stored_arguments(stored, spec);
        run_spec_read(spec, saved.request, FORM_THREAD, &error);
    }
    if (error)
        term_say("%s", error->message);
    return !error;
}

bool thread_start_read_flags(const char *state, const char *id, RunSpec *spec)
{
    return load_flags(state, id, false, spec);
}

/* Here and below, either `id` is a thread to wake, or `arguments` are those of a new one. */
static int supervise_thread(const char *state, const char *id, char **arguments)
{
    g_auto(GStrv) argv = g_strdupv(arguments);
    g_auto(RunSpec) spec = {0};
    if (id ? !load_flags(state, id, true, &spec) : !run_flags_parse(&argv, FORM_THREAD, &spec))
        return EXIT_FAILED;
    Launch launch = {id ? MODE_WAKE_THREAD : MODE_NEW_THREAD, spec, &local_credentials,
                     .thread = {id, announce}};
    Progress progress;
    progress_init(&progress, spec.quiet || id);
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = run_execute(state, &launch, &progress.observer, &error);
    if (error && error->code == ERROR_BUSY)
        return EXIT_BUSY;
    if (error || record->error)
        term_say("%s", error ? error->message : record->error);
    return EXIT_FAILED;
}

G_GNUC_NORETURN static void become_supervisor(const char *state, const char *id, char **arguments,
                                              int stderr_pipe)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || setsid() < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(nothing, STDOUT_FILENO) < 0 || dup2(stderr_pipe, STDERR_FILENO) < 0)
        _exit(EXIT_FAILED);
    close_range(3, ~0U, 0);
    (void)signal(SIGTERM, SIG_DFL);
    int status = supervise_thread(state, id, arguments);
    (void)fflush(stderr);
    _exit(status);
}

/* Starts a supervisor for thread `id`, or for a new thread if `id` is NULL. Returns the thread's
 * id once it is ready. Otherwise returns NULL, with the supervisor's exit status in *status. */
static char *start(const char *state, const char *id, char **arguments, int *status)
{
    int ends[2];
    *status = EXIT_FAILED;
    pid_t pid = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (pid < 0) {
        term_say("cannot start the thread: %s", g_strerror(errno));
        return NULL;
    }
    if (pid == 0)
        become_supervisor(state, id, arguments, ends[1]);
    close(ends[1]);
    FILE *stderr_pipe = fdopen(ends[0], "r");
    int byte = EOF;
    while (stderr_pipe && (byte = getc(stderr_pipe)) > 0)
        (void)putc(byte, stderr);
    char line[ID_BYTES_MAX];
    char *started =
        byte == 0 && fgets(line, sizeof line, stderr_pipe) ? g_strchomp(g_strdup(line)) : NULL;
    (void)(stderr_pipe ? fclose(stderr_pipe) : close(ends[0]));
    if (!started)
        *status = spawn_wait(pid);
    return started;
}

char *thread_start_new(const char *state, char **arguments)
{
    return start(state, NULL, arguments, &(int){0});
}

/* Wakes the thread if it is idle, and otherwise waits a moment. Returns true if the caller
 * should try to reach the thread again. Returns false, after printing the reason, if that would
 * be useless. */
static bool wake(const char *state, const char *id)
{
    Progress progress;
    progress_init(&progress, false);
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = recovery_finish(state, id, &progress.observer, NULL, &error)
                                   ? record_load(state, id, &error)
                                   : NULL;
    if (record && !record_is_open_thread(record))
        error_set(&error,
                  record_is_thread(record)
                      ? "thread %s has been stopped; start another with `postern thread new`"
                      : "run %s is not a thread; `postern thread ls` lists the threads",
                  id);
    if (error) {
        term_say("%s", error->message);
        return false;
    }
    int status = EXIT_BUSY;
    g_autofree char *started =
        thread_is_marked_idle(state, id) ? start(state, id, NULL, &status) : NULL;
    if (!started)
        g_usleep(RUN_RETRY_MS * 1000L);
    return started || status == EXIT_BUSY;
}

static void warn_if_local(const char *state, const char *id)
{
    g_autoptr(Record) record = record_load(state, id, NULL);
    if (record && isolation_is_unconfined(isolation_from_json(record->isolation)))
        term_say(ISOLATION_LOCAL_WARNING);
}

bool thread_start_connect(RunConnection *connection, const char *state, const char *id)
{
    for (unsigned waited_ms = 0; !run_connect(connection, state, id, RUN_REQUEST_EXEC);
         waited_ms += RUN_RETRY_MS) {
        if (waited_ms >= RUN_ANSWER_TIMEOUT_MS)
            term_say("thread %s does not answer, or has too many commands running; try again "
                     "later, or end it with `postern thread stop`",
                     id);
        if (waited_ms >= RUN_ANSWER_TIMEOUT_MS || !wake(state, id))
            return false;
    }
    return true;
}

int thread_start_command(const char *state, const char *id, char *const *command)
{
    g_auto(RunConnection) connection = RUN_CONNECTION_CLOSED;
    if (!thread_start_connect(&connection, state, id))
        return EXIT_FAILED;
    warn_if_local(state, id);
    g_autoptr(GError) error = NULL;
    g_autoptr(OutputLog) log = thread_exec_open_log(&connection, state, id, command, &error);
    int status = log ? thread_exec(&connection, state, id, command, log, &error) : -1;
    if (error)
        term_say("%s", error->message);
    return error ? EXIT_FAILED : status;
}
