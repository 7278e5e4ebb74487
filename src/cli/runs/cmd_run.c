#include "base/fd.h"
#include "cli/commands.h"
#include "cli/follow_up.h"
#include "cli/ignored.h"
#include "cli/progress.h"
#include "cli/results.h"
#include "cli/run_flags.h"
#include "cli/summary.h"
#include "gate/client.h"
#include "run/plan/continuation.h"
#include "state/record.h"
#include "term/print.h"

#include <fcntl.h>

/* Found before the run, because a change that is applied may put a symlink in the way. */
typedef struct {
    int dir_fd;
    char *name;
    bool is_stream; /* one of our descriptors, behind which there may be a file with output in it */
} ReportPlace;

static void report_place_clear(ReportPlace *place)
{
    close_fd(&place->dir_fd);
    g_free(place->name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportPlace, report_place_clear)

static bool find_report_place(const char *path, ReportPlace *place, GError **error)
{
    /* The kernel's links for descriptors have to be followed, and no change can touch them. */
    place->is_stream =
        g_regex_match_simple("^/(dev/(std(out|err)|fd/\\d+)|proc/self/fd/\\d+)$", path, 0, 0);
    g_autofree char *real = place->is_stream ? NULL : realpath(path, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, "--report takes a file, and %s is a directory", path);
    g_autofree char *dir = g_path_get_dirname(real ?: path);
    place->name = g_path_get_basename(real ?: path);
    place->dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return place->dir_fd >= 0 || fail_errno(error, "cannot write the report to %s", path);
}

/* Written in place, so that it may be a pipe or /dev/stdout. */
static bool write_report(const char *path, const ReportPlace *place, const json_t *record,
                         GError **error)
{
    int flags = place->is_stream ? O_APPEND : O_CREAT | O_TRUNC | O_NOFOLLOW;
    AUTO_CLOSE int fd =
        openat(place->dir_fd, place->name, flags | O_WRONLY | O_CLOEXEC | O_NOCTTY, 0666);
    if (fd < 0 && errno == ELOOP)
        return fail(error,
                    "the report is not written, because %s is now a symlink; `postern show --json` "
                    "prints it",
                    path);
    g_autofree char *text = json_print(record, true);
    if (fd < 0 || !fd_write_all(fd, span_of(text), NULL))
        return fail_errno(error, "cannot write the report to %s", path);
    return true;
}

static void tell(const char *state, const json_t *record, const RunFlags *flags)
{
    const char *cause = json_get_string(record, "error");
    if (record_status_is(record, STATUS_FAILED) && !json_object_get(record, "limits")) {
        term_say("%s", cause);
        return;
    }
    GateVerdict verdict = gate_report_verdict(json_object_get(record, "gate"));
    bool held_back =
        (flags->options.apply || flags->options.branch || flags->options.pull_request) &&
        verdict == GATE_PASS && !cause && json_get_integer(record, "exit_code") != 0;
    if (!flags->quiet || cause || json_get_string(record, "limit_reached") ||
        results_matter(record) || verdict == GATE_REFUSE || verdict == GATE_ERROR)
        summary_print(stderr, record, false);
    g_auto(GStrv) parts = json_to_strv(json_object_get(record, "parts"));
    for (char **id = parts; *id; id++) {
        g_autoptr(json_t) part = record_load(state, *id, NULL);
        if (part && (!flags->quiet || json_get_integer(record, "exit_code") != 0))
            summary_print(stderr, part, false);
    }
    if (held_back && (json_get_integer(record, "command_exit_code") != 0 ||
                      json_get_string(record, "limit_reached")))
        term_say("the change is kept and not %s, because the command failed",
                 flags->options.pull_request ? "published" : "applied");
    g_autofree char *advice =
        flags->quiet ? NULL : ignored_advise_including(record, &flags->options);
    if (advice)
        term_say("%s", advice);
}

int command_run(char ***argv)
{
    g_auto(RunFlags) flags = {0};
    if (!run_flags_parse(argv, &flags))
        return EXIT_FAILED;
    Progress progress;
    progress_init(&progress, flags.quiet);
    g_autofree char *state = progress_open_state(&progress);
    if (!state)
        return EXIT_FAILED;

    g_autoptr(GError) error = NULL;
    g_auto(ReportPlace) place = {.dir_fd = -1};
    if (flags.report && !find_report_place(flags.report, &place, &error)) {
        term_say("%s", error->message);
        return EXIT_FAILED;
    }
    g_autoptr(json_t) earlier =
        flags.continues ? continuation_find(state, &flags.options, &error) : NULL;
    g_autoptr(json_t) record = NULL;
    flags.options.earlier = earlier;
    if (record_is_open_thread(earlier))
        record = follow_up(state, earlier, &flags, &progress.observer);
    else if (!error)
        record = run_execute(state, &flags.options, &progress.observer, &error);
    if (record)
        tell(state, record, &flags);
    if (!record || (place.name && !write_report(flags.report, &place, record, &error))) {
        if (error)
            term_say("%s", error->message);
        return EXIT_FAILED;
    }
    return (int)json_get_integer(record, "exit_code");
}
