#include "tty/dialog.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>

enum {
    CTRL_C = 0x03,
    CTRL_D = 0x04,
    DEL = 0x7f,
    QUIET_US = 100 * 1000,
    SETTLE_US_MAX = 2 * G_USEC_PER_SEC,
    TAB_COLUMNS = 4,
};

static void put(const TtyDialog *dialog, const char *text)
{
    fd_write_all(dialog->fd, span_of(text), NULL);
}

/* Waits for one byte from the terminal, for `other` to be readable, or for the timeout. Returns the
 * byte if it is a key, and otherwise 0. `other` may be NULL. */
static char await_key(TtyDialog *dialog, struct pollfd *other, int timeout_ms)
{
    struct pollfd waits[] = {
        {dialog->stop, POLLIN}, {STDIN_FILENO, POLLIN}, {other ? other->fd : -1, POLLIN}};
    dialog->has_ended |= TEMP_FAILURE_RETRY(poll(waits, 3, timeout_ms)) < 0 || waits[0].revents;
    if (other)
        other->revents = waits[2].revents;
    if (dialog->has_ended || !waits[1].revents)
        return 0;
    char byte = 0;
    ssize_t len = read(STDIN_FILENO, &byte, 1);
    if (len <= 0) {
        dialog->has_ended = len == 0 || (errno != EAGAIN && errno != EINTR);
        return 0;
    }
    TtyKey key = tty_keys_take(dialog->keys, byte);
    dialog->was_escaped = key == TTY_KEY_ESCAPE;
    dialog->has_ended =
        dialog->was_escaped || (key == TTY_KEY_TYPED && (byte == CTRL_C || byte == CTRL_D));
    return key == TTY_KEY_TYPED && !dialog->has_ended ? byte : 0;
}

void tty_dialog_settle(TtyDialog *dialog)
{
    gint64 began_us = g_get_monotonic_time(), key_us = began_us;
    for (gint64 now_us = began_us; !dialog->has_ended; now_us = g_get_monotonic_time()) {
        /* Keys may be queued behind replies, so the queue has to be empty too. */
        gint64 left_us = MAX(key_us + QUIET_US - now_us, 0);
        if (left_us == 0 && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) == 0)
            return;
        if (await_key(dialog, NULL, (int)(left_us / 1000) + 1))
            key_us = g_get_monotonic_time();
        dialog->has_ended |= now_us - began_us > SETTLE_US_MAX;
    }
}

void tty_dialog_say(const TtyDialog *dialog, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autoptr(GString) line = g_string_new(NULL);
    text_append_safe(line, span_of(text), TEXT_ONE_LINE);
    put(dialog, g_string_append(line, "\r\n")->str);
}

void tty_dialog_clear(const TtyDialog *dialog)
{
    put(dialog, TTY_CSI "H" TTY_CSI "J");
}

/* Leaves the cursor at the end of the answer. */
static char *read_answer(TtyDialog *dialog, const char *question)
{
    if (dialog->has_ended)
        return NULL;
    put(dialog, question);
    g_autoptr(GString) line = g_string_new(NULL);
    while (!dialog->has_ended) {
        char key = await_key(dialog, NULL, -1);
        if (key == '\r' || key == '\n')
            return g_strdup(g_strstrip(line->str));
        if ((key == DEL || key == '\b') && line->len > 0) {
            g_string_truncate(line, line->len - 1);
            put(dialog, "\b \b");
        } else if (g_ascii_isprint(key) && line->len < TTY_ANSWER_BYTES_MAX) {
            g_string_append_c(line, key);
            put(dialog, (char[]){key, '\0'});
        }
    }
    put(dialog, "\r\n");
    return NULL;
}

char *tty_dialog_ask(TtyDialog *dialog, const char *question)
{
    char *answer = read_answer(dialog, question);
    if (answer)
        put(dialog, "\r\n");
    return answer;
}

static bool wants_more(TtyDialog *dialog)
{
    g_autofree char *answer = read_answer(dialog, "-- Enter for more, q and Enter to stop -- ");
    put(dialog, "\r" TTY_CSI "K");
    return answer && !*answer;
}

/* Appends as much of the escaped line `text` as fits in `columns`, and returns the rest. */
static const char *append_row(GString *row, const char *text, unsigned columns)
{
    for (unsigned used = 0; *text; text = g_utf8_next_char(text)) {
        used += *text == '\t' ? TAB_COLUMNS : g_unichar_iswide_cjk(g_utf8_get_char(text)) ? 2U : 1U;
        if (used > columns)
            break;
        if (*text == '\t')
            g_string_append_printf(row, "%*s", TAB_COLUMNS, "");
        else
            g_string_append_unichar(row, g_utf8_get_char(text));
    }
    return text;
}

static const char *patch_colour(Span line)
{
    const char *refusal = g_getenv("NO_COLOR");
    if (refusal && *refusal)
        return NULL;
    return span_starts_with(line, "+")   ? TTY_CSI "32m"
           : span_starts_with(line, "-") ? TTY_CSI "31m"
                                         : NULL;
}

void tty_dialog_page(TtyDialog *dialog, const char *bar, Span text, bool is_patch)
{
    struct winsize size = {0};
    ioctl(dialog->fd, TIOCGWINSZ, &size);
    /* Some rows are left for what stands above the text, and for the question below it. */
    unsigned page_rows = MAX(size.ws_row ?: 24, 8) - 6U, shown = 0;
    unsigned columns = MAX(size.ws_col ?: 80, 20) - (unsigned)strlen(bar) - 1;
    for (Span line; span_take(&text, '\n', &line);) {
        g_autoptr(GString) safe = g_string_new(NULL);
        text_append_safe(safe, line, TEXT_LINES);
        const char *rest = safe->str, *colour = is_patch ? patch_colour(line) : NULL;
        do {
            if (shown > 0 && shown % page_rows == 0 && !wants_more(dialog))
                return;
            g_autoptr(GString) row = g_string_append(g_string_new(bar), colour ?: "");
            rest = append_row(row, rest, columns);
            put(dialog, g_string_append(row, colour ? TTY_CSI "0m\r\n" : "\r\n")->str);
            shown++;
        } while (*rest);
    }
}

/* Appends what `fd` gives to `printed`. Returns true if it was read to its end. */
static bool gather(TtyDialog *dialog, int fd, GString *printed)
{
    while (!dialog->has_ended && printed->len < TTY_COMMAND_BYTES_MAX) {
        struct pollfd output = {.fd = fd};
        await_key(dialog, &output, -1);
        if (!output.revents)
            continue;
        char chunk[4096];
        ssize_t len = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (len <= 0)
            return true;
        g_string_append_len(printed, chunk, len);
    }
    g_string_append(printed, "\npostern: the command was stopped here\n");
    return false;
}

static bool capture(TtyDialog *dialog, const char *const *arguments, GString *printed,
                    GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    int ends[2];
    if (!self || (pipe2(ends, O_CLOEXEC) < 0 && !fail_errno(error, "cannot make a pipe")))
        return false;
    AUTO_CLOSE int output = ends[0];
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, self);
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    pid_t pid = spawn_start(&(Spawn){.argv = (const char *const *)argv,
                                     .env = (const char *const *)environ,
                                     .fds = (int[]){-1, ends[1], ends[1]},
                                     .fd_count = 3,
                                     .own_group = true,
                                     .cleans_up = true},
                            error);
    close(ends[1]);
    if (pid < 0)
        return false;
    if (!gather(dialog, output, printed))
        kill(-pid, SIGTERM);
    close_fd(&output);
    return spawn_wait(pid) == 0;
}

static bool run_and_page(TtyDialog *dialog, const char *const *arguments, bool is_patch)
{
    g_autoptr(GString) printed = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    bool succeeded = capture(dialog, arguments, printed, &error);
    if (error)
        g_string_append(printed, error->message);
    else if (is_patch && printed->len == 0)
        g_string_append(printed, "The run has changed no file.");
    tty_dialog_page(dialog, "", span_of_string(printed), is_patch);
    return succeeded;
}

bool tty_dialog_run(TtyDialog *dialog, const char *const *arguments)
{
    return run_and_page(dialog, arguments, false);
}

void tty_dialog_show_diff(TtyDialog *dialog, const char *run)
{
    run_and_page(dialog, (const char *const[]){"diff", run, NULL}, true);
}
