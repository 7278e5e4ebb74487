#include "reviewer/review_subject.h"

#include "cache/mirror.h"
#include "workspace/repository.h"

static char *resolve(const ReviewSubject *subject, const char *revision, GError **error)
{
    Git git = repository_git(subject->dir);
    g_autofree char *peeled = g_strconcat(revision, "^{commit}", NULL);
    g_autofree char *id = git_line(
        &git, GIT_ARGS("rev-parse", "--verify", "--quiet", "--end-of-options", peeled), NULL);
    if (id && git_is_object_id(span_of(id)))
        return g_steal_pointer(&id);
    error_set(error, "\"%s\" names no commit in this repository; check it, or fetch it", revision);
    return NULL;
}

static bool open_objects(ReviewSubject *subject, const Forge *forge, GError **error)
{
    g_autoptr(Repository) repository = repository_check_discovery(subject->dir, error)
                                           ? repository_open(subject->dir, error)
                                           : NULL;
    if (!repository)
        return false;
    subject->root = subject->root ?: g_strdup(repository->root);
    subject->objects_dir = g_strdup(repository->objects_dir);
    if (repository->shallow)
        subject->shallow_file = g_build_filename(repository->common_dir, "shallow", NULL);
    if (!subject->remote && repository->origin)
        subject->remote = remote_parse(repository->origin, forge_host(forge), NULL);
    return true;
}

/* A pull request is fetched into a mirror, so the user's repository gets none of it. */
static bool open_pull(ReviewSubject *subject, const char *state, const ReviewOptions *options,
                      const Forge *forge, GError **error)
{
    if (!subject->remote)
        return fail(error,
                    "the repository has no origin on GitHub; name one with --repo OWNER/NAME");
    subject->pull = forge_ask(forge, "pull",
                              json_pack("{s:s, s:I}", "repository", subject->remote->git_url,
                                        "number", (json_int_t)options->pull),
                              error);
    g_clear_pointer(&subject->dir, g_free);
    g_clear_pointer(&subject->objects_dir, g_free);
    g_clear_pointer(&subject->shallow_file, g_free);
    /* A closed pull request is not fetched, since its base branch may be gone. */
    if (subject->pull && g_strcmp0(json_get_string(subject->pull, "state"), "open") != 0)
        return true;
    if (!subject->pull || !(subject->dir = mirror_update(state, forge, subject->remote->git_url,
                                                         options->pull, error)))
        return false;
    g_autofree char *base =
        g_strconcat("refs/heads/", json_get_string(subject->pull, "base_branch"), NULL);
    g_autofree char *head = g_strdup_printf("refs/pull/%u/head", options->pull);
    if (!open_objects(subject, forge, error) || !(subject->base = resolve(subject, base, error)) ||
        !(subject->head = resolve(subject, head, error)))
        return false;
    subject->moved = g_strcmp0(subject->head, json_get_string(subject->pull, "head")) != 0;
    return true;
}

bool review_subject_open(ReviewSubject *subject, const char *state, const ReviewOptions *options,
                         const Forge *forge, GError **error)
{
    g_autofree char *url = NULL;
    if (!mirror_locate(options->repo ?: ".", forge_host(forge), &subject->dir, &url, error))
        return false;
    if (url)
        subject->remote = remote_parse(url, forge_host(forge), NULL);
    if (url && !options->pull && !(subject->dir = mirror_update(state, forge, url, 0, error)))
        return false;
    if (subject->dir && !open_objects(subject, forge, error))
        return false;
    if (options->pull)
        return open_pull(subject, state, options, forge, error);
    return (subject->base = resolve(subject, options->base, error)) &&
           (subject->head = resolve(subject, options->head ?: "HEAD", error));
}

void review_subject_clear(ReviewSubject *subject)
{
    char *texts[] = {subject->root,         subject->dir,  subject->objects_dir,
                     subject->shallow_file, subject->base, subject->head};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    remote_free(subject->remote);
    json_decref(subject->pull);
}
