#include "cli/tools/pre_push.h"

static void pushed_ref_free(gpointer data)
{
    PushedRef *ref = data;
    g_free(ref->tip);
    g_free(ref->base);
    g_strfreev(ref->upstreams);
    g_string_free(ref->tags, TRUE);
    g_free(ref);
}

/* Returns the text of each tag object on the way from the object `ours` to the commit `tip`. */
static GString *read_tags(const Git *git, const char *ours, const char *tip, GError **error)
{
    g_autoptr(GString) tags = g_string_new(NULL);
    g_autofree char *id = g_strdup(ours);
    while (!g_str_equal(id, tip)) {
        g_autoptr(GString) tag = git_run(
            git, GIT_ARGS("--no-replace-objects", "cat-file", "tag", id), span_of(""), NULL, error);
        if (!tag)
            return NULL;
        g_string_append_len(tags, tag->str, (gssize)tag->len);
        /* Git has already parsed the tag, so its text starts with "object ID". */
        g_free(id);
        id = g_strndup(tag->str + strlen("object "), strlen(tip));
    }
    return g_steal_pointer(&tags);
}

/* Adds the ref that the push would move from `theirs` to `ours`, if that sends anything. The
 * remote is taken to have `theirs` and its remote-tracking branches. The boundary commits, which
 * are the parents of the new commits among those, become the upstreams. */
static bool add_ref(const Git *git, const char *remote, const char *ours, const char *theirs,
                    GPtrArray *refs, GError **error)
{
    g_autofree char *peeled = g_strconcat(ours, "^{commit}", NULL);
    g_autofree char *tip =
        git_line(git, GIT_ARGS("--no-replace-objects", "rev-parse", "--verify", peeled), error);
    g_autofree char *tracked = g_strconcat("--remotes=", remote, NULL);
    g_autofree char *listed =
        tip ? git_line(git,
                       GIT_ARGS("--no-replace-objects", "rev-list", "--boundary",
                                "--ignore-missing", tip, "--not", theirs, tracked, "--"),
                       error)
            : NULL;
    g_autoptr(GString) tags = listed ? read_tags(git, ours, tip, error) : NULL;
    if (!tags || (!*listed && tags->len == 0))
        return tags != NULL;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (Span rest = span_of(listed), line; span_take(&rest, '\n', &line);) {
        g_autofree char *id = span_dup(line);
        if (*id == '-')
            g_strv_builder_add(builder, id + 1);
    }
    PushedRef *ref = g_new(PushedRef, 1);
    *ref = (PushedRef){g_steal_pointer(&tip), .upstreams = g_strv_builder_end(builder),
                       .tags = g_steal_pointer(&tags)};
    g_ptr_array_add(refs, ref);
    if (!*listed) {
        ref->base = g_strdup(ref->tip);
        return true;
    }

    /* The commit that the push replaces is the base, if this repository has it. The gate can
     * then recognise an amended commit. */
    g_autofree char *replaced = g_strconcat(theirs, "^{commit}", NULL);
    ref->base = git_line(git, GIT_ARGS("rev-parse", "--verify", "--quiet", replaced), NULL)
                    ?: g_strdup(ref->upstreams[0]);
    return true;
}

GPtrArray *pre_push_read(const Git *git, const char *remote, Span lines, GError **error)
{
    g_autoptr(GPtrArray) refs = g_ptr_array_new_with_free_func(pushed_ref_free);
    for (Span line; span_take(&lines, '\n', &line);) {
        /* The first field is what the user typed, which may hold spaces. */
        g_autofree char *text = span_dup(line);
        g_auto(GStrv) words = g_strsplit(g_strchomp(text), " ", -1);
        guint count = g_strv_length(words);
        if (count == 0)
            continue;
        if (count < 4 || !git_is_object_id(span_of(words[count - 3])) ||
            !git_is_object_id(span_of(words[count - 1]))) {
            error_set(error, "standard input is not what git gives a pre-push hook; use --pre-push "
                             "only in such a hook, and otherwise --base");
            return NULL;
        }
        const char *ours = words[count - 3];
        if (ours[strspn(ours, "0")] && !add_ref(git, remote, ours, words[count - 1], refs, error))
            return NULL;
    }
    return g_steal_pointer(&refs);
}
