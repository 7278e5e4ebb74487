#include "run/monitor/streams.h"

#include "base/fd.h"
#include "policy/config/config.h"
#include "run/monitor/console.h"
#include "sandbox/sandbox.h"
#include "sandbox/terminal.h"
#include "state/record_file.h"
#include "tty/keys.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <termios.h>

enum {
    CHUNK_BYTES = 64 * 1024,
    BUFFERED_BYTES_MAX = 1 << 20, /* the most that a pseudo-terminal is taken to buffer */
    BACKGROUND_PAUSE_MS = 200
};

typedef struct {
    int from;         /* owned */
    int to;           /* -1 if the output goes only to the log */
    TtyOutput output; /* writes to `to` */
    const Streams *streams;
    OutputSource source;
    OutputLog *log;
    GThread *thread;
    int write_errno; /* why a write failed; 0 if the reader just closed its end */
} OutputRelay;

struct Streams {
    const char *state, *run;
    int inside[3]; /* see streams_sandbox_fds() */
    int input;     /* our end of the command's stdin; closed by its thread */
    int stop;      /* an eventfd that tells the threads to end */
    int ending;    /* an atomic flag that is set along with `stop` */
    GThread *input_thread;
    OutputRelay relays[OUTPUT_SOURCE_COUNT];
    int user_terminal; /* 0, 1 or 2; or -1 */
    int terminal;      /* the master side of the sandbox's pseudo-terminal, or -1 */
    bool interactive;
    Console *console; /* if interactive, once started */
    bool raw;
    struct termios saved;
};

static bool is_null_device(int fd)
{
    struct stat info;
    return fstat(fd, &info) == 0 && S_ISCHR(info.st_mode) && info.st_rdev == makedev(1, 3);
}

static bool plan_stream(Streams *streams, int fd, bool connected, const Identity *identity,
                        GError **error)
{
    if (connected && isatty(fd) &&
        (streams->user_terminal < 0 || fd_is_same_file(fd, streams->user_terminal))) {
        streams->inside[fd] = SANDBOX_TERMINAL;
        if (streams->user_terminal <= STDIN_FILENO)
            streams->user_terminal = fd;
        return true;
    }
    if (fd == STDIN_FILENO && (!connected || is_null_device(fd)))
        return true;
    /* After 2>&1, one pipe keeps the order of the two. */
    if (fd == STDERR_FILENO && streams->inside[1] >= 0 && (!connected || fd_is_same_file(1, 2))) {
        streams->inside[fd] = fcntl(streams->inside[1], F_DUPFD_CLOEXEC, 0);
        return streams->inside[fd] >= 0 || fail_errno(error, "cannot make a pipe");
    }

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make a pipe");
    streams->inside[fd] = ends[fd != STDIN_FILENO];
    if (fd == STDIN_FILENO)
        streams->input = ends[1];
    else
        streams->relays[fd - 1] = (OutputRelay){.from = ends[0], .to = connected ? fd : -1};
    return identity_give(identity, ends[0], error);
}

Streams *streams_new(const Identity *identity, bool connected, const char *state, const char *run,
                     GError **error)
{
    g_autoptr(Streams) streams = g_new(Streams, 1);
    *streams = (Streams){.state = state,
                         .run = run,
                         .inside = {-1, -1, -1},
                         .input = -1,
                         .stop = eventfd(0, EFD_CLOEXEC),
                         .relays = {{.from = -1}, {.from = -1}, {.from = -1}},
                         .user_terminal = -1,
                         .terminal = -1};
    if (streams->stop < 0) {
        error_set_errno(error, "cannot make an eventfd");
        return NULL;
    }
    for (int fd = 0; fd < 3; fd++)
        if (!plan_stream(streams, fd, connected, identity, error))
            return NULL;
    /* In a pipeline or in the background, the terminal is not ours to make raw. */
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    streams->interactive = streams->inside[0] == SANDBOX_TERMINAL &&
                           streams->inside[1] == SANDBOX_TERMINAL &&
                           (foreground < 0 || foreground == getpgrp());
    return g_steal_pointer(&streams);
}

const int *streams_sandbox_fds(const Streams *streams)
{
    return streams->inside;
}

bool streams_are_interactive(const Streams *streams)
{
    return streams->interactive;
}

bool streams_are_held(const Streams *streams)
{
    return streams->console && console_is_held(streams->console);
}

static bool write_output(const OutputRelay *relay, Span bytes, GError **error)
{
    Console *console = relay->streams->console;
    return console && relay->output.filter ? console_write(console, &relay->output, bytes, error)
                                           : tty_output_write(&relay->output, bytes, error);
}

static void *relay_output(void *data)
{
    OutputRelay *relay = data;
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    /* Once the command has ended, read no more than the kernel can have buffered. Anything beyond
     * that comes from a process that the command left running. */
    for (ssize_t taken = 0;;) {
        bool is_ending = g_atomic_int_get(&relay->streams->ending);
        ssize_t len = read(relay->from, chunk, CHUNK_BYTES);
        if (len < 0 && (errno == EAGAIN || errno == EINTR)) {
            if (is_ending)
                return NULL;
            poll((struct pollfd[]){{relay->from, POLLIN}, {relay->streams->stop, POLLIN}}, 2, -1);
            continue;
        }
        if (len <= 0)
            break;
        Span bytes = {chunk, (size_t)len};
        output_log_append(relay->log, relay->source, bytes);
        /* If the reader has gone, closing the pipe gives the command its SIGPIPE. */
        g_autoptr(GError) error = NULL;
        if (relay->to >= 0 && !write_output(relay, bytes, &error) &&
            relay->source != OUTPUT_TERMINAL) {
            if (error->code != EPIPE && error->code != ECONNRESET)
                relay->write_errno = error->code;
            break;
        }
        if (is_ending && (taken += len) > MAX(fcntl(relay->from, F_GETPIPE_SZ), BUFFERED_BYTES_MAX))
            return NULL;
    }
    close_fd(&relay->from);
    return NULL;
}

/* Waits for `events` on `fd`, or for the timeout. Returns false if the thread has been told to
 * end. */
static bool await(const Streams *streams, int fd, short events, int timeout_ms)
{
    struct pollfd waits[] = {{.fd = streams->stop, .events = POLLIN}, {.fd = fd, .events = events}};
    return TEMP_FAILURE_RETRY(poll(waits, 2, timeout_ms)) >= 0 && !waits[0].revents;
}

static bool write_input(const Streams *streams, Span bytes)
{
    while (bytes.len > 0) {
        ssize_t len = terminal_type(streams->input, bytes);
        if (len >= 0)
            bytes = span_skip(bytes, (size_t)len);
        else if (errno != EAGAIN || !await(streams, streams->input, POLLOUT, -1))
            return false;
    }
    return true;
}

static void *relay_input(void *data)
{
    Streams *streams = data;
    bool is_terminal = streams->inside[0] == SANDBOX_TERMINAL;
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    while (await(streams, STDIN_FILENO, POLLIN, -1)) {
        ssize_t len = read(STDIN_FILENO, chunk, CHUNK_BYTES);
        /* EIO is what a background job gets from its terminal. */
        if (len < 0 && (errno == EAGAIN || (errno == EIO && is_terminal)) &&
            await(streams, -1, 0, BACKGROUND_PAUSE_MS))
            continue;
        if (len == 0 && is_terminal)
            write_input(streams, (Span){(char *)&streams->saved.c_cc[VEOF], 1});
        if (len <= 0 || !write_input(streams, (Span){chunk, (size_t)len}))
            break;
    }
    close_fd(&streams->input);
    return NULL;
}

static void *relay_keys(void *data)
{
    Streams *streams = data;
    console_relay_input(streams->console);
    /* The terminal has hung up, unless the command has ended. */
    if (!g_atomic_int_get(&streams->ending))
        write_input(streams, (Span){(char *)&streams->saved.c_cc[VEOF], 1});
    return NULL;
}

static void adopt_terminal(Streams *streams, int terminal)
{
    streams->terminal = terminal;
    fcntl(terminal, F_SETFL, O_NONBLOCK);
    tcgetattr(streams->user_terminal, &streams->saved);
    struct termios inner = streams->saved;
    /* Where the user's terminal stays as it is, it already echoes and turns LF into CRLF. */
    if (!streams->interactive) {
        inner.c_lflag &= ~(tcflag_t)ECHO;
        inner.c_oflag &= ~(tcflag_t)OPOST;
    }
    terminal_set_modes(terminal, &inner);
    streams->relays[OUTPUT_TERMINAL] =
        (OutputRelay){.from = fcntl(terminal, F_DUPFD_CLOEXEC, 0), .to = streams->user_terminal};
    if (streams->inside[0] == SANDBOX_TERMINAL)
        streams->input = fcntl(terminal, F_DUPFD_CLOEXEC, 0);
    streams_resume(streams);
}

static void close_inner_ends(Streams *streams)
{
    for (int fd = 0; fd < 3; fd++)
        if (streams->inside[fd] >= 0)
            close_fd(&streams->inside[fd]);
}

/* The value that the run has for `key`, or "". */
static const char *setting_of(const Record *record, ConfigKey key)
{
    for (size_t i = 0; record && i < json_array_size(record->settings); i++)
        if (json_member_is(json_array_get(record->settings, i), "key", config_keys[key].name))
            return json_get_text(json_array_get(record->settings, i), "value");
    return "";
}

/* Puts a filter before each terminal, and starts the console. */
static bool open_outputs(Streams *streams, GError **error)
{
    bool has_terminal = false;
    for (OutputSource source = 0; source < OUTPUT_SOURCE_COUNT; source++)
        has_terminal |= streams->relays[source].from >= 0 && isatty(streams->relays[source].to);
    g_autoptr(Record) record =
        has_terminal ? record_load(streams->state, streams->run, NULL) : NULL;
    bool allows_copy = g_str_equal(setting_of(record, KEY_TERMINAL_COPY), "true");
    for (OutputSource source = 0; source < OUTPUT_SOURCE_COUNT; source++)
        if (streams->relays[source].from >= 0)
            streams->relays[source].output =
                tty_output_open(streams->relays[source].to, allows_copy);

    const TtyOutput *screen = &streams->relays[OUTPUT_TERMINAL].output;
    if (!streams->interactive || !screen->filter)
        return true;
    int key = tty_keys_parse_name(setting_of(record, KEY_TERMINAL_ESCAPE_KEY));
    streams->console = console_new(&(ConsoleOptions){streams->state, streams->run,
                                                     (char)(key < 0 ? TTY_DEFAULT_ESCAPE_KEY : key),
                                                     screen, streams->input, streams->stop});
    return streams->console || fail_errno(error, "cannot make an eventfd");
}

bool streams_start(Streams *streams, int terminal, OutputLog *log, GError **error)
{
    close_inner_ends(streams);
    if (terminal >= 0)
        adopt_terminal(streams, terminal);
    if (!open_outputs(streams, error))
        return false;
    for (OutputSource source = 0; source < OUTPUT_SOURCE_COUNT; source++) {
        OutputRelay *relay = &streams->relays[source];
        relay->source = source;
        relay->log = log;
        relay->streams = streams;
        if (relay->from >= 0 && fcntl(relay->from, F_SETFL, O_NONBLOCK) == 0)
            relay->thread = g_thread_new("output", relay_output, relay);
    }
    if (streams->input >= 0) {
        fcntl(streams->input, F_SETFL, O_NONBLOCK);
        streams->input_thread =
            g_thread_new("input", streams->console ? relay_keys : relay_input, streams);
    }
    return true;
}

void streams_resize(const Streams *streams)
{
    struct winsize size;
    if (streams->terminal >= 0 && ioctl(streams->user_terminal, TIOCGWINSZ, &size) == 0)
        terminal_set_size(streams->terminal, &size);
}

void streams_suspend(Streams *streams)
{
    if (streams->raw)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &streams->saved);
    streams->raw = false;
}

void streams_resume(Streams *streams)
{
    struct termios raw = streams->saved;
    cfmakeraw(&raw);
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    if (streams->interactive && (foreground < 0 || foreground == getpgrp()))
        streams->raw = tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0;
    streams_resize(streams);
}

bool streams_finish(Streams *streams, GError **error)
{
    close_inner_ends(streams);
    g_atomic_int_set(&streams->ending, true);
    eventfd_write(streams->stop, 1);
    if (streams->input_thread)
        g_thread_join(g_steal_pointer(&streams->input_thread));
    int cause = 0;
    for (OutputSource source = 0; source < OUTPUT_SOURCE_COUNT; source++) {
        OutputRelay *relay = &streams->relays[source];
        if (relay->thread)
            g_thread_join(g_steal_pointer(&relay->thread));
        cause = cause ?: relay->write_errno;
    }
    errno = cause;
    return cause == 0 || fail_errno(error, "cannot pass on the command's output");
}

int streams_unfinished(const Streams *streams, OutputSource source)
{
    return streams->relays[source].from;
}

void streams_free(Streams *streams)
{
    if (!streams)
        return;
    streams_finish(streams, NULL);
    g_clear_pointer(&streams->console, console_free);
    for (OutputSource source = 0; source < OUTPUT_SOURCE_COUNT; source++) {
        tty_output_close(&streams->relays[source].output);
        close_fd(&streams->relays[source].from);
    }
    streams_suspend(streams);
    close_fd(&streams->input);
    close_fd(&streams->stop);
    close_fd(&streams->terminal);
    g_free(streams);
}
