/* `postern run`, and `postern claude` and its kin: runs a command in a sandbox, prints the summary
 * of the run, and writes the file of --report. run/run.h does the run itself. */
#include "cli/runs/cmd_run.h"

#include "base/fd.h"
#include "cli/commands.h"
#include "cli/exit_prompt.h"
#include "cli/follow_up.h"
#include "cli/ignored.h"
#include "cli/progress.h"
#include "cli/run_flags.h"
#include "credentials/local_source.h"
#include "gate/client.h"
#include "personal/personal.h"
#include "run/plan/continuation.h"
#include "run/run.h"
#include "state/record_file.h"
#include "summary/results.h"
#include "summary/summary.h"
#include "term/layout.h"
#include "term/print.h"

#include <fcntl.h>

/* Where --report writes. The directory is opened before the run, because a change that is
 * applied could put a symlink in the path. */
typedef struct {
    int dir_fd;
    char *name;
    bool is_stream; /* a path such as /dev/stdout: append, to keep earlier output */
} ReportFile;

static void report_file_clear(ReportFile *place)
{
    close_fd(&place->dir_fd);
    g_free(place->name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportFile, report_file_clear)

static bool locate_report_file(const char *path, ReportFile *place, GError **error)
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

/* Writes the file directly, and not by a rename, so that it may be a pipe or /dev/stdout. */
static bool write_report(const char *path, const ReportFile *place, const Record *record,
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
    g_autoptr(json_t) document = record_to_json(record);
    g_autofree char *text = json_print(document, true);
    if (fd < 0 || !fd_write_all(fd, span_of(text), NULL))
        return fail_errno(error, "cannot write the report to %s", path);
    return true;
}

/* With --quiet, the summary is printed only if it has something that the user must not miss. */
static void print_summary(const char *state, const Record *record, const RunSpec *spec)
{
    const char *cause = record->error;
    if (record_status_is(record, STATUS_FAILED) && !record->limits) {
        term_say("%s", cause);
        return;
    }
    GateVerdict verdict = record_verdict(record);
    bool held_back =
        run_spec_delivers(spec) && verdict == GATE_PASS && !cause && record->exit_code != 0;
    if (!spec->quiet || cause || record->limit_reached || summary_has_other_work(record) ||
        verdict == GATE_REFUSE || verdict == GATE_ERROR)
        layout_print_run(stderr, state, record, false);
    for (char **id = record->parts; *id; id++) {
        g_autoptr(Record) part = record_load(state, *id, NULL);
        if (part && (!spec->quiet || record->exit_code != 0))
            layout_print_run(stderr, state, part, false);
    }
    if (held_back && (record->command_exit_code > 0 || record->limit_reached))
        term_say("the change is kept and not %s, because the command failed",
                 spec->publish ? "published" : "applied");
    g_autofree char *advice = spec->quiet ? NULL : ignored_files_advice(record, spec);
    if (advice)
        term_say("%s", advice);
}

int run_and_report(const RunSpec *spec, const Record *chosen)
{
    Progress progress;
    progress_init(&progress, spec->quiet);
    g_autofree char *state = progress_open_state(&progress);
    if (!state)
        return EXIT_FAILED;

    g_autoptr(GError) error = NULL;
    g_auto(ReportFile) place = {.dir_fd = -1};
    if (spec->report && !locate_report_file(spec->report, &place, &error)) {
        term_say("%s", error->message);
        return EXIT_FAILED;
    }
    g_autoptr(Record) found = NULL;
    if (!chosen)
        continuation_find(state, spec, &progress.observer, &found, &error);
    const Record *earlier = chosen ?: found;
    g_autoptr(Record) record = NULL;
    Launch launch = {MODE_COMMAND, *spec, &local_credentials, .earlier = earlier};
    if (record_is_open_thread(earlier))
        record = follow_up(state, earlier, spec, &progress.observer);
    else if (!error)
        record = run_execute(state, &launch, &progress.observer, &error);
    if (record)
        print_summary(state, record, spec);
    if (!record || (place.name && !write_report(spec->report, &place, record, &error))) {
        if (error)
            term_say("%s", error->message);
        return EXIT_FAILED;
    }
    exit_prompt_offer(state, record, spec);
    return (int)record->exit_code;
}

int command_run(char ***argv)
{
    g_auto(RunSpec) spec = {0};
    return run_flags_parse(argv, FORM_RUN, &spec) ? run_and_report(&spec, NULL) : EXIT_FAILED;
}

/* Puts `arguments` after the agent's name. An agent may refuse a flag that is given twice. */
static void add_arguments(RunSpec *spec, const json_t *arguments)
{
    g_auto(GStrv) typed = spec->command, added = json_to_strv(arguments);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, typed[0]);
    for (char **word = added; *word; word++)
        if (!g_strv_contains((const char *const *)typed, *word))
            g_strv_builder_add(words, *word);
    g_strv_builder_addv(words, (const char **)typed + 1);
    spec->command = g_strv_builder_end(words);
}

int command_agent(char ***argv)
{
    g_auto(GStrv) personal = command_arguments("--personal", *argv);
    g_auto(GStrv) words = command_arguments("run", personal);
    g_auto(RunSpec) spec = {0};
    if (!run_flags_parse(&words, FORM_RUN, &spec))
        return EXIT_FAILED;
    g_autoptr(json_t) no_prompts = personal_no_prompts(spec.command[0]);
    if (!no_prompts) {
        term_say("\"%s\" is not an option or an agent\n"
                 "for example: postern --allow example.com claude --model opus",
                 spec.command[0]);
        return EXIT_FAILED;
    }
    add_arguments(&spec, json_object_get(no_prompts, "arguments"));
    spec.starts_agent = true;
    return run_and_report(&spec, NULL);
}
