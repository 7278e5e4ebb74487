#include "cli/exit_prompt.h"

#include "base/fd.h"
#include "base/git.h"
#include "base/text.h"
#include "run/monitor/supervise.h"
#include "state/record_file.h"
#include "term/print.h"
#include "tty/dialog.h"

#include <sys/signalfd.h>
#include <termios.h>

static bool has_change_to_take(const Record *record)
{
    GateVerdict verdict = record_verdict(record);
    return record->tip && !record->applied && !record->branch && !record_is_published(record) &&
           json_get_integer(record->changes, "file_count") > 0 &&
           (verdict == GATE_PASS || verdict == GATE_REFUSE);
}

/* Adds the paths that `word`, such as "2" or "4-6", picks from the change's files. */
static bool add_picked(GStrvBuilder *words, const Record *record, const char *word)
{
    const json_t *files = json_object_get(record->changes, "files");
    g_auto(GStrv) ends = g_strsplit(word, "-", 2);
    guint64 first = 0, last = 0, count = json_array_size(files);
    if (!g_ascii_string_to_unsigned(ends[0], 10, 1, count, &first, NULL) ||
        !g_ascii_string_to_unsigned(ends[1] ?: ends[0], 10, first, count, &last, NULL))
        return false;
    for (guint64 number = first; number <= last; number++) {
        for (const char *const *member = GIT_ARGS("path", "old_path"); *member; member++) {
            const char *name = json_get_string(json_array_get(files, number - 1), *member);
            g_autofree char *path = g_build_filename(record->repository.path, name, NULL);
            if (name)
                g_strv_builder_add(words, path);
        }
    }
    return true;
}

static void list_files(TtyDialog *dialog, const Record *record)
{
    const json_t *files = json_object_get(record->changes, "files");
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        g_autofree char *path = text_safe(json_get_text(file, "path"), TEXT_ONE_LINE);
        g_string_append_printf(list, "%3zu  %-9s%s\n", i + 1, json_get_text(file, "status"), path);
    }
    tty_dialog_page(dialog, "  ", span_of_string(list), false);
    if (json_get_integer(record->changes, "file_count") > (json_int_t)json_array_size(files))
        tty_dialog_say(dialog, "For a file that is not listed: postern apply %s -- PATH",
                       record->id);
}

/* This and the next return true if the change has been dealt with. */
static bool pick_files(TtyDialog *dialog, const Record *record)
{
    list_files(dialog, record);
    g_autofree char *answer = tty_dialog_ask(dialog, "Files to apply, such as 1 3-5: ");
    if (!answer || !*answer)
        return false;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "apply", record->id, "--", NULL);
    g_auto(GStrv) picks = g_strsplit_set(answer, " ,", -1);
    bool has_picked = false;
    for (char **pick = picks; *pick; pick++) {
        if (**pick && !add_picked(words, record, *pick)) {
            tty_dialog_say(dialog, "\"%s\" is not among the numbers, so nothing is applied.",
                           *pick);
            return false;
        }
        has_picked |= **pick != '\0';
    }
    g_auto(GStrv) arguments = g_strv_builder_end(words);
    return has_picked && tty_dialog_run(dialog, (const char *const *)arguments);
}

static bool make_branch(TtyDialog *dialog, const Record *record)
{
    g_autofree char *usual = g_strconcat("postern/", record->id, NULL);
    g_autofree char *question = g_strdup_printf("Name of the branch [%s]: ", usual);
    g_autofree char *name = tty_dialog_ask(dialog, question);
    g_autofree char *flag = name ? g_strconcat("--branch=", *name ? name : usual, NULL) : NULL;
    return flag && tty_dialog_run(dialog, (const char *const[]){"apply", flag, record->id, NULL});
}

/* An answer is a word, or any start of it. */
static bool is_choice(const char *answer, const char *word)
{
    return g_ascii_strncasecmp(answer, word, strlen(answer)) == 0;
}

static void ask(TtyDialog *dialog, const Record *record)
{
    bool may_apply = record_verdict(record) == GATE_PASS;
    const char *question =
        may_apply ? TERM_PREFIX "[a]pply, [v]iew, [p]ick files, make a [b]ranch, or [K]eep? "
                  : TERM_PREFIX "the gate refused the change: [v]iew or [K]eep? ";
    for (bool is_done = false; !is_done;) {
        g_autofree char *answer = tty_dialog_ask(dialog, question);
        if (!answer || is_choice(answer, "keep"))
            return;
        if (is_choice(answer, "view"))
            tty_dialog_show_diff(dialog, record->id);
        else if (may_apply && is_choice(answer, "apply"))
            is_done = tty_dialog_run(dialog, (const char *const[]){"apply", record->id, NULL});
        else if (may_apply && is_choice(answer, "pick"))
            is_done = pick_files(dialog, record);
        else if (may_apply && is_choice(answer, "branch"))
            is_done = make_branch(dialog, record);
    }
}

/* `records` is of Record. A signal that would end this process ends the dialog instead, so that the
 * terminal is restored and the run's exit code stays. */
static void ask_in_raw_mode(const GPtrArray *records, bool has_parts)
{
    sigset_t ending, before;
    sigemptyset(&ending);
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0}; *number; number++)
        sigaddset(&ending, *number);
    pthread_sigmask(SIG_BLOCK, &ending, &before);
    TtyDialog dialog = {STDERR_FILENO, signalfd(-1, &ending, SFD_CLOEXEC | SFD_NONBLOCK),
                        &(TtyKeys){0}};
    struct termios saved;
    if (dialog.stop >= 0 && tcgetattr(STDIN_FILENO, &saved) == 0) {
        struct termios raw = saved;
        cfmakeraw(&raw);
        dialog.has_ended = tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) < 0;
        tty_dialog_settle(&dialog);
        for (guint i = 0; i < records->len && !dialog.has_ended; i++) {
            if (has_parts)
                tty_dialog_say(&dialog, TERM_PREFIX "%s",
                               record_repository_name(records->pdata[i]));
            ask(&dialog, records->pdata[i]);
        }
        tcsetattr(STDIN_FILENO, TCSADRAIN, &saved);
    }
    supervise_return_signals(dialog.stop, &before);
}

static void add_if_offered(GPtrArray *records, const char *state, const char *id)
{
    g_autoptr(Record) record = record_load(state, id, NULL);
    /* A mirror has no work tree to apply to. */
    if (record && !record->repository.mirror_of && has_change_to_take(record))
        g_ptr_array_add(records, g_steal_pointer(&record));
}

void exit_prompt_offer(const char *state, const Record *record, const RunSpec *spec)
{
    if (spec->quiet || run_spec_delivers(spec) || !isatty(STDOUT_FILENO) ||
        !isatty(STDERR_FILENO) || tcgetpgrp(STDIN_FILENO) != getpgrp())
        return;
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    add_if_offered(records, state, record->id);
    for (char **id = record->parts; *id; id++)
        add_if_offered(records, state, *id);
    if (records->len > 0)
        ask_in_raw_mode(records, record->parts[0] != NULL);
}
