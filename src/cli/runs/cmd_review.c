/* `postern review`: reads the options of a review, and prints the result as text, JSON or SARIF.
 * reviewer/review.h does the review itself. The findings are an agent's words, and are
 * untrusted. */
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/setting_flags.h"
#include "credentials/local_source.h"
#include "reviewer/review.h"
#include "term/findings.h"
#include "term/print.h"
#include "term/sarif.h"
#include "term/severity.h"

typedef struct {
    ReviewOptions review;
    SettingWords settings;
    char *pull;
    ReportFormat format;
} Options;

static void options_clear(Options *options)
{
    ReviewOptions *review = &options->review;
    char *texts[] = {review->repo,     review->base,        review->head,
                     review->findings, review->config_path, options->pull};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    config_free(review->settings);
    setting_words_clear(&options->settings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool check_options(Options *options, GError **error)
{
    ReviewOptions *review = &options->review;
    guint64 number = 0;
    if (!options->pull == !review->base || (options->pull && review->head))
        return fail(error, "say what to review: give --base REV, with --head REV if it is not "
                           "HEAD; or --pr NUMBER");
    if (options->pull && !g_ascii_string_to_unsigned(options->pull + (options->pull[0] == '#'), 10,
                                                     1, G_MAXINT32, &number, NULL))
        return fail(error, "--pr takes the number of a pull request");
    if (review->findings && review->command[0])
        return fail(error, "choose one of --findings and a command: both supply the findings");
    review->pull = (unsigned)number;
    review->settings = setting_words_read(&options->settings, error);
    return review->settings != NULL;
}

static void print_finding(const json_t *finding)
{
    const char *severity = json_get_text(finding, "severity");
    json_int_t line = json_get_integer(finding, "line");
    json_int_t start = json_get_integer(finding, "start_line");
    bool is_serious = severity_named(severity) >= SEVERITY_HIGH;
    term_print(stdout, is_serious ? STYLE_BAD : STYLE_WARN, "%s", severity);
    term_print(stdout, STYLE_BOLD, "  %s", json_get_text(finding, "path"));
    if (start > 0)
        term_print(stdout, STYLE_BOLD, ":%lld-%lld", start, line);
    else if (line > 0)
        term_print(stdout, STYLE_BOLD, ":%lld", line);
    term_print(stdout, STYLE_PLAIN, "  %s", json_get_text(finding, "title"));
    if (*json_get_text(finding, "category"))
        term_print(stdout, STYLE_DIM, "  (%s)", json_get_text(finding, "category"));
    term_end_line(stdout);
    term_print_quoted(STYLE_PLAIN, "  | ", json_get_text(finding, "body"));
    term_print_quoted(STYLE_GOOD, "  + ", json_get_text(finding, "suggestion"));
    term_end_line(stdout);
}

static void print_review(const json_t *result)
{
    const json_t *findings = json_object_get(result, "findings");
    term_print_quoted(STYLE_PLAIN, "| ", json_get_text(result, "summary"));
    if (*json_get_text(result, "summary"))
        term_end_line(stdout);
    for (size_t i = 0; i < json_array_size(findings); i++)
        print_finding(json_array_get(findings, i));
    term_print(stdout, STYLE_BOLD, "%s", json_get_text(result, "tally"));
    term_end_line(stdout);
}

static void print_result(const json_t *result, ReportFormat format)
{
    const char *skipped = json_get_string(result, "skipped");
    g_autoptr(json_t) shown = NULL;
    if (format.sarif)
        shown = sarif_from_review(result);
    else if (format.json && skipped)
        shown = json_pack("{s:s+, s:[]}", "body", "The review was skipped: ", skipped, "comments");
    else if (format.json)
        shown = json_pack("{s:O?, s:O?}", "body", json_object_get(result, "body"), "comments",
                          json_object_get(result, "comments"));
    if (shown)
        term_print_json(shown);
    else if (!skipped)
        print_review(result);
}

static void print_outcome(const json_t *result)
{
    static const char *const outcomes[][2] = {
        {"posted", "the review is posted: "},
        {"posted_summary",
         "GitHub refused the inline comments, so the review is posted as a summary: "},
        {"already_posted", "the review was posted already: "},
        {"head_moved", "the review is not posted, because the pull request's head has moved"},
    };
    g_auto(GStrv) dropped = json_to_strv(json_object_get(result, "dropped"));
    for (char **line = dropped; *line; line++)
        term_say("%s", *line);
    if (json_get_string(result, "skipped"))
        term_say("the review is skipped: %s", json_get_text(result, "skipped"));
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
        if (g_str_equal(json_get_text(result, "outcome"), outcomes[i][0]))
            term_say("%s%s", outcomes[i][1], json_get_text(result, "url"));
    if (json_get_string(result, "run"))
        term_say("to see what the agent used, and what it was refused: postern show %s",
                 json_get_text(result, "run"));
}

int command_review(char ***argv)
{
    g_auto(Options) options = {.review.credentials = &local_credentials};
    ReviewOptions *review = &options.review;
    SettingWords *words = &options.settings;
    const GOptionArg one = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"base", 0, 0, one, &review->base, "The commit that the change is to be merged into",
         "REV"},
        {"head", 0, 0, one, &review->head, "The last commit of the change; default: HEAD", "REV"},
        {"pr", 0, 0, one, &options.pull, "Review this pull request, and post the review", "NUMBER"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &review->dry_run, "Do not post the review", NULL},
        {"repo", 0, 0, one, &review->repo, "The repository, if not the current one",
         "PATH|URL|OWNER/NAME"},
        {"findings", 0, 0, one, &review->findings,
         "Check the findings in this file, and run no agent", "FILE"},
        {"config", 0, 0, one, &review->config_path, "Read this, not your config.yaml", "FILE"},
        setting_flag(words, KEY_REVIEW_AGENT, "The agent; default: claude", "NAME"),
        setting_flag(words, KEY_REVIEW_MODEL, "The agent's model", "NAME"),
        setting_flag(words, KEY_REVIEW_SEVERITY, "Leave out findings below this severity",
                     "info|low|medium|high|critical"),
        setting_flag(words, KEY_CONNECTION, "Use this subscription login in place of an API key",
                     "NAME"),
        setting_flag(words, KEY_MAX_REQUESTS,
                     "The most requests that the agent may send to its model", "N"),
        setting_flag(words, KEY_MAX_TOKENS, "The most model tokens, input and output together",
                     "N"),
        setting_flag(words, KEY_TIMEOUT, "The agent's time limit; default: 2h", "30m"),
        setting_flag(words, KEY_MOUNTS, "Make a host path visible in the sandbox, read-only",
                     "PATH"),
        SANDBOX_FLAGS(words),
        FORGE_FLAGS(words),
        REPORT_FORMAT_OPTIONS(options.format),
        {NULL}};
    if (!command_parse(
            argv, "[-- COMMAND...]",
            "Has an agent review an untrusted change in a sandbox, and checks its findings.",
            entries) ||
        !findings_check_format(options.format))
        return EXIT_USAGE;
    review->command = *argv + 1;
    Progress progress;
    progress_init(&progress, false);
    g_autoptr(GError) error = NULL;
    g_autofree char *state =
        check_options(&options, &error) ? progress_open_state(&progress) : NULL;
    g_autoptr(json_t) result =
        state ? review_execute(state, review, &progress.observer, &error) : NULL;
    if (error)
        term_say("%s", error->message);
    if (!result)
        return EXIT_USAGE;
    print_result(result, options.format);
    (void)fflush(stdout);
    print_outcome(result);
    return 0;
}
