#include "reviewer/review.h"

#include "base/fd.h"
#include "base/file.h"
#include "cache/cache.h"
#include "policy/config/trust.h"
#include "publish/pull_text.h"
#include "review/protocol.h"
#include "reviewer/review_agent.h"
#include "reviewer/review_subject.h"
#include "run/plan/base_policy.h"
#include "run/plan/run_policy.h"
#include "state/cleanup.h"
#include "workspace/repository.h"

#include <fcntl.h>

enum {
    DEFAULT_FILES = 100,
    DEFAULT_LINES = 3000,
    DEFAULT_COMMENTS = 20,
};

typedef struct {
    const char *state;
    const ReviewOptions *options;
    const Observer *observer;
    Config *config;
    Scratch *scratch;
    char *dir;
    Forge forge;
    ReviewSubject subject;
    Reviewer reviewer;
    GString *given; /* the findings of --findings */
    char *key;      /* identifies this review among a pull request's reviews; or NULL */
} Review;

static void review_clear(Review *review)
{
    if (review->scratch)
        cleanup_scratch(review->scratch, NULL, NULL, NULL);
    scratch_free(review->scratch);
    config_free(review->config);
    g_free(review->dir);
    json_decref(review->forge.settings);
    review_subject_clear(&review->subject);
    reviewer_clear(&review->reviewer);
    if (review->given)
        g_string_free(review->given, TRUE);
    g_free(review->key);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Review, review_clear)

/* Adds the settings of the base commit's .postern.yaml that need no trust: the `review` section,
 * and whatever tightens the agent's limits. */
static bool add_base_settings(const Review *review, GError **error)
{
    Git git = repository_git(review->subject.dir);
    g_autoptr(Config) requests = base_policy_requests_at(&git, review->subject.base, error);
    for (ConfigKey key = 0; requests && key < KEY_COUNT; key++) {
        const GPtrArray *settings = config_all(requests, key);
        for (guint i = 0; i < settings->len; i++)
            if (trust_judge(review->config, NULL, settings->pdata[i]) != TRUST_WAITS)
                config_add(review->config, settings->pdata[i]);
    }
    return requests != NULL;
}

static bool read_findings_file(Review *review, GError **error)
{
    const char *path = review->options->findings;
    review->given = g_str_equal(path, "-")
                        ? fd_read_all(STDIN_FILENO, REVIEW_RESULT_BYTES_MAX, error)
                        : file_read(AT_FDCWD, path, REVIEW_RESULT_BYTES_MAX, error);
    return review->given || fail_prefix(error, "--findings: ");
}

/* A pull request gets one review for each head commit and reviewer. With --findings, each different
 * set of findings counts as another reviewer. */
static char *make_key(const Review *review)
{
    g_autofree char *command = review->given ? NULL : g_strjoinv("\n", review->reviewer.command);
    Span source = review->given                 ? span_of_string(review->given)
                  : review->options->command[0] ? span_of(command)
                                                : span_of(review->reviewer.preset->name);
    g_autofree char *hash =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)source.data, source.len);
    return g_strdup_printf("%s-%.12s", review->subject.head, hash);
}

static bool open_review(Review *review, GError **error)
{
    const ReviewOptions *options = review->options;
    if ((options->findings && !read_findings_file(review, error)) ||
        !(review->config = operator_config_load(options->config_path, options->settings, error)) ||
        !(review->scratch = scratch_create(review->state, error)))
        return false;
    review->dir = scratch_path(review->scratch, "review");
    review->forge =
        (Forge){options->credentials->forge_settings(options->credentials, review->config),
                review->scratch->path};
    observer_busy(review->observer, "reading the change");
    bool opened =
        review_subject_open(&review->subject, review->state, options, &review->forge, error);
    observer_busy(review->observer, NULL);
    if (opened && !review->subject.base)
        return true;
    if (!opened || !add_base_settings(review, error) || !file_make_dirs(review->dir, error) ||
        (!review->given &&
         !reviewer_choose(&review->reviewer, review->config, options->command, error)))
        return false;
    review->key = options->pull ? make_key(review) : NULL;
    return true;
}

/* Returns the lowest value that is set for `key`, or `fallback` if none is. So a repository may go
 * past the default, but not past what the user's config sets. */
static json_int_t limit_of(const Review *review, ConfigKey key, json_int_t fallback)
{
    const GPtrArray *settings = config_all(review->config, key);
    uint64_t least = settings->len > 0 ? G_MAXINT64 : (uint64_t)fallback;
    for (guint i = 0; i < settings->len; i++)
        least = MIN(least, ((const Setting *)settings->pdata[i])->number);
    return (json_int_t)least;
}

/* Returns why no review is to be made, or NULL to go ahead. */
static const char *find_skip_reason(const Review *review)
{
    const json_t *pull = review->subject.pull, *marks = json_object_get(pull, "marks");
    if (!limit_of(review, KEY_REVIEW_ENABLED, true))
        return "review.enabled is false";
    if (!pull)
        return NULL;
    if (!review->subject.base)
        return "the pull request is closed";
    if (json_is_true(json_object_get(pull, "draft")) && !limit_of(review, KEY_REVIEW_DRAFTS, false))
        return "the pull request is a draft, and review.drafts is not true";
    if (review->subject.moved)
        return "the pull request's head has moved";
    for (size_t i = 0; !review->options->dry_run && i < json_array_size(marks); i++)
        if (strstr(json_string_value(json_array_get(marks, i)) ?: "", review->key))
            return "this commit has its review already";
    return NULL;
}

static json_t *call_helper(json_t *request, const int *fds, size_t fd_count, GError **error)
{
    g_autoptr(json_t) owned = request;
    return helper_call(&(HelperCall){.program = "postern-review",
                                     .title = "the review's helper",
                                     .request = owned,
                                     .fds = fds,
                                     .fd_count = fd_count,
                                     .timeout_ms = 5 * 1000L * REVIEW_CPU_SECONDS},
                       error);
}

static json_t *prepare(const Review *review, GError **error)
{
    const ReviewSubject *subject = &review->subject;
    g_auto(GStrv) ignored = config_texts(review->config, KEY_REVIEW_IGNORE);
    json_t *agent = review->given ? NULL
                                  : json_pack("{s:O*, s:s*, s:O*, s:O*}", "hide",
                                              review->reviewer.hide, "instructions",
                                              config_text(review->config, KEY_REVIEW_INSTRUCTIONS),
                                              "title", json_object_get(subject->pull, "title"),
                                              "body", json_object_get(subject->pull, "body"));
    return call_helper(json_pack("{s:s, s:o, s:o, s:o*, s:s, s:s, s:o, s:I, s:I, s:o*}",
                                 "operation", "prepare", "dir", helper_encode_path(review->dir),
                                 "objects_dir", helper_encode_path(subject->objects_dir),
                                 "shallow_file", helper_encode_path(subject->shallow_file), "base",
                                 subject->base, "head", subject->head, "ignore",
                                 json_from_strv((const char *const *)ignored), "max_files",
                                 limit_of(review, KEY_REVIEW_FILES, DEFAULT_FILES), "max_lines",
                                 limit_of(review, KEY_REVIEW_LINES, DEFAULT_LINES), "agent", agent),
                       NULL, 0, error);
}

static json_t *check(const Review *review, const json_t *files, int result_fd, GError **error)
{
    g_autofree char *diff_path = g_build_filename(review->dir, REVIEW_DIFF, NULL);
    AUTO_CLOSE int diff_fd = open(diff_path, O_RDONLY | O_CLOEXEC);
    if (diff_fd < 0) {
        error_set_errno(error, "cannot open %s", diff_path);
        return NULL;
    }
    return call_helper(
        json_pack("{s:s, s:o*, s:O, s:s*, s:o, s:s, s:I, s:I, s:s*, s:O*}", "operation", "check",
                  "root", review->subject.root ? json_text(review->subject.root) : NULL, "files",
                  files, "member", review->reviewer.member, "links",
                  pull_text_links(review->subject.remote, review->forge.settings), "min_severity",
                  config_text(review->config, KEY_REVIEW_SEVERITY) ?: "info", "max_comments",
                  limit_of(review, KEY_REVIEW_COMMENTS, DEFAULT_COMMENTS), "max_findings",
                  limit_of(review, KEY_REVIEW_FINDINGS, CONFIG_REVIEW_FINDINGS_MAX), "key",
                  review->key, "marks", json_object_get(review->subject.pull, "marks")),
        (int[]){diff_fd, result_fd}, 2, error);
}

static bool post(const Review *review, json_t *result, GError **error)
{
    g_autofree char *marker = g_strconcat(REVIEW_MARK, review->key, NULL);
    g_autoptr(json_t) answer = forge_ask(
        &review->forge, "review",
        json_pack("{s:s, s:I, s:s, s:s, s:O?, s:O?, s:O?}", "repository",
                  review->subject.remote->git_url, "number", (json_int_t)review->options->pull,
                  "head", review->subject.head, "marker", marker, "body",
                  json_object_get(result, "body"), "comments", json_object_get(result, "comments"),
                  "fallback", json_object_get(result, "fallback")),
        error);
    json_object_update(result, answer);
    return answer || fail_prefix(error, "cannot post the review, though it is safe to try again: ");
}

json_t *review_execute(const char *state, const ReviewOptions *options, const Observer *observer,
                       GError **error)
{
    g_auto(Review) review = {state, options, observer};
    AUTO_CLOSE int hold = cache_hold(state, error);
    if (hold < 0 || !open_review(&review, error))
        return NULL;
    if (find_skip_reason(&review))
        return json_pack("{s:s}", "skipped", find_skip_reason(&review));
    g_autoptr(json_t) prepared = prepare(&review, error);
    close_fd(&hold);
    if (!prepared || json_get_string(prepared, "skipped"))
        return g_steal_pointer(&prepared);

    g_autofree char *run_id = NULL;
    AUTO_CLOSE int result_fd = review.given
                                   ? fd_from_bytes(span_of_string(review.given), error)
                                   : reviewer_run(&review.reviewer, options, state, review.config,
                                                  review.dir, observer, &run_id, error);
    g_autoptr(json_t) result =
        result_fd < 0 ? NULL : check(&review, json_object_get(prepared, "files"), result_fd, error);
    if (!result && run_id)
        g_prefix_error(error, "run %s: ", run_id);
    if (!result || (review.subject.pull && review.subject.remote && !options->dry_run &&
                    !post(&review, result, error)))
        return NULL;
    json_object_update_new(result, json_pack("{s:s*}", "run", run_id));
    return g_steal_pointer(&result);
}
