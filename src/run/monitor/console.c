#include "run/monitor/console.h"

#include "base/fd.h"
#include "run/monitor/escape_prompt.h"
#include "run/monitor/notice_board.h"
#include "sandbox/terminal.h"
#include "tty/alert.h"

#include <poll.h>
#include <sys/eventfd.h>

enum {
    CHUNK_BYTES = 4096,
    /* Of input that the command has not read. More is dropped: if the console stopped reading, a
     * command could keep the escape key from it. */
    UNSENT_BYTES_MAX = 16 << 20,
    SEQUENCE_WAIT_MS = 10, /* for the rest of what may be the escape key */
    BACKGROUND_PAUSE_MS = 200,
    REDRAW_PAUSE_MS = 150,
    ALERT_GAP_US = 3 * G_USEC_PER_SEC,
    TITLE_STAYS_US = 10 * G_USEC_PER_SEC, /* after that, the next key puts the title back */
};

struct Console {
    ConsoleOptions options;
    int wake; /* the notice board's eventfd */

    /* Whoever writes to the screen holds `screen_lock`. The input thread first sets `is_held`, so
     * that a flood of output cannot keep the lock from it. */
    GMutex screen_lock;
    GCond released;
    int is_held;
    TtyAlert alert; /* changed under the lock */

    /* The input thread's own. */
    TtyKeys keys;
    GString *input;
    size_t sent;       /* how much of `input` the command has */
    gint64 alerted_us; /* or 0 */
};

Console *console_new(const ConsoleOptions *options)
{
    int wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake < 0)
        return NULL;
    Console *console = g_new(Console, 1);
    *console =
        (Console){*options, wake, .keys = {options->escape_key}, .input = g_string_new(NULL)};
    g_mutex_init(&console->screen_lock);
    g_cond_init(&console->released);
    notice_board_open(wake);
    return console;
}

bool console_is_held(const Console *console)
{
    return g_atomic_int_get(&console->is_held);
}

static void hold(Console *console)
{
    g_atomic_int_set(&console->is_held, true);
    g_mutex_lock(&console->screen_lock);
}

static void release(Console *console)
{
    g_atomic_int_set(&console->is_held, false);
    g_cond_broadcast(&console->released);
    g_mutex_unlock(&console->screen_lock);
}

/* Writes Postern's own `bytes` to the screen, and empties them. */
static void put(const Console *console, GString *bytes)
{
    fd_write_all(console->options.screen->fd, span_of_string(bytes), NULL);
    g_string_truncate(bytes, 0);
}

bool console_write(Console *console, const TtyOutput *output, Span bytes, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&console->screen_lock);
    while (console_is_held(console))
        g_cond_wait(&console->released, &console->screen_lock);
    if (!tty_output_write(output, bytes, error))
        return false;
    g_autofree char *title = tty_filter_take_title(console->options.screen->filter);
    if (title) {
        g_autoptr(GString) own = g_string_new(NULL);
        tty_alert_keep_title(&console->alert, title, own);
        put(console, own);
    }
    return true;
}

static void raise_alert(Console *console)
{
    eventfd_read(console->wake, &(eventfd_t){0});
    g_autofree char *news = notice_board_take_alert();
    if (!news)
        return;
    g_autoptr(GString) own = g_string_new(NULL);
    hold(console);
    tty_alert_raise(&console->alert, news, console->options.escape_key, own);
    put(console, own);
    release(console);
    console->alerted_us = g_get_monotonic_time();
}

static void end_alert(Console *console)
{
    g_autoptr(GString) own = g_string_new(NULL);
    hold(console);
    tty_alert_end(&console->alert, own);
    put(console, own);
    release(console);
}

/* Sleeps, unless the command ends first. */
static void rest(const Console *console, int duration_ms)
{
    poll(&(struct pollfd){console->options.stop, POLLIN}, 1, duration_ms);
}

/* A program on the alternate screen draws all of it again when its size changes. */
static void make_command_redraw(const Console *console)
{
    struct winsize size;
    if (ioctl(console->options.screen->fd, TIOCGWINSZ, &size) < 0 || size.ws_col < 2)
        return;
    size.ws_col--;
    terminal_set_size(console->options.inner, &size);
    rest(console, REDRAW_PAUSE_MS);
    if (ioctl(console->options.screen->fd, TIOCGWINSZ, &size) == 0)
        terminal_set_size(console->options.inner, &size);
}

/* Returns true if the user pressed the escape key again, to send it to the command. */
static bool open_prompt(Console *console)
{
    const ConsoleOptions *options = &console->options;
    TtyDialog dialog = {options->screen->fd, options->stop, &console->keys};
    g_autoptr(GString) own = g_string_new(NULL);
    hold(console);
    const TtyModes *modes = tty_filter_modes(options->screen->filter);
    tty_dialog_settle(&dialog);
    bool needs_redraw = !dialog.has_ended && modes->alternate;
    if (!dialog.has_ended) {
        tty_alert_end(&console->alert, own);
        tty_modes_append_borrow(modes, own);
        put(console, own);
        escape_prompt_show(&dialog, options->state, options->run);
        tty_modes_append_return(modes, own);
        put(console, own);
    }
    release(console);
    if (needs_redraw)
        make_command_redraw(console);
    return dialog.was_escaped;
}

/* Queues `bytes` for the command, up to the escape key. What follows that key was typed before the
 * prompt showed, and is neither the command's nor an answer. */
static void take_input(Console *console, Span bytes)
{
    GString *input = console->input;
    g_autofree char *escape = NULL; /* the key, as the terminal sent it */
    bool has_typed = false;
    for (size_t i = 0; i < bytes.len; i++) {
        TtyKey key = tty_keys_take(&console->keys, bytes.data[i]);
        has_typed |= key == TTY_KEY_TYPED;
        if (!escape && input->len < UNSENT_BYTES_MAX)
            g_string_append_c(input, bytes.data[i]);
        if (key == TTY_KEY_ESCAPE && escape) {
            g_string_append(input, escape);
            g_clear_pointer(&escape, g_free);
        } else if (key == TTY_KEY_ESCAPE) {
            size_t start = input->len - MIN(console->keys.length, input->len - console->sent);
            escape = g_strdup(input->str + start);
            g_string_truncate(input, start);
        }
    }
    if (escape && open_prompt(console))
        g_string_append(input, escape);
    if (has_typed && tty_alert_is_raised(&console->alert) &&
        g_get_monotonic_time() - console->alerted_us > TITLE_STAYS_US)
        end_alert(console);
}

/* Returns false if the terminal is gone. */
static bool read_input(Console *console)
{
    char chunk[CHUNK_BYTES];
    ssize_t len = read(STDIN_FILENO, chunk, sizeof chunk);
    if (len > 0)
        take_input(console, (Span){chunk, (size_t)len});
    /* EIO is what a background job gets from its terminal. */
    else if (len < 0 && (errno == EAGAIN || errno == EIO))
        rest(console, BACKGROUND_PAUSE_MS);
    else
        return false;
    return true;
}

static void send_input(Console *console)
{
    Span unsent = span_skip(span_of_string(console->input), console->sent);
    ssize_t len = terminal_type(console->options.inner, unsent);
    console->sent += len >= 0 ? (size_t)len : errno == EAGAIN ? 0 : unsent.len;
    if (console->sent == console->input->len) {
        g_string_truncate(console->input, 0);
        console->sent = 0;
    }
}

static bool more_is_coming(const Console *console)
{
    return tty_keys_are_undecided(&console->keys) &&
           poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, SEQUENCE_WAIT_MS) > 0;
}

void console_relay_input(Console *console)
{
    for (;;) {
        gint64 gap_us =
            console->alerted_us ? console->alerted_us + ALERT_GAP_US - g_get_monotonic_time() : 0;
        struct pollfd waits[] = {{console->options.stop, POLLIN},
                                 {STDIN_FILENO, POLLIN},
                                 {console->input->len ? console->options.inner : -1, POLLOUT},
                                 {gap_us > 0 ? -1 : console->wake, POLLIN}};
        int timeout_ms = gap_us > 0 ? (int)(gap_us / 1000) + 1 : -1;
        if (TEMP_FAILURE_RETRY(poll(waits, G_N_ELEMENTS(waits), timeout_ms)) < 0 ||
            waits[0].revents || (waits[1].revents && !read_input(console)))
            return;
        if (console->input->len && !(waits[1].revents && more_is_coming(console)))
            send_input(console);
        if (waits[3].revents)
            raise_alert(console);
    }
}

void console_free(Console *console)
{
    notice_board_close();
    end_alert(console);
    g_mutex_clear(&console->screen_lock);
    g_cond_clear(&console->released);
    g_string_free(console->input, TRUE);
    close_fd(&console->wake);
    g_free(console);
}
