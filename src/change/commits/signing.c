/* Each commit is made again, parents first, by `git commit-tree -S`. That git runs in the user's
 * repository, for its config, but reads and writes objects in Postern's directory. It runs no hook.
 *
 * Without user.signingKey, git picks the key by the committer's name. So the committer is always
 * the user, and never the one that the run wrote into the commit. */
#include "change/commits/signing.h"

#include "change/commits/commit_list.h"
#include "workspace/repository.h"

/* Splits "Name <address> seconds zone", and returns the date. */
static Span split_identity(Span identity, Span *name, Span *address)
{
    *name = *address = span_of("");
    span_take(&identity, '<', name);
    span_take(&identity, '>', address);
    return span_skip(identity, span_starts_with(identity, " "));
}

static Span commit_date(const Commit *commit)
{
    Span name, address;
    return split_identity(span_of(commit->committer), &name, &address);
}

static Span message_encoding(const Commit *commit)
{
    return span_of(commit->encoding ?: "UTF-8");
}

/* Equal for two commits that differ only in their signatures and their committers' names. */
static char *fingerprint(const Commit *commit)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (char **parent = commit->parents; *parent; parent++)
        g_checksum_update(sum, (const guchar *)*parent, -1);
    const Span parts[] = {span_of(commit->tree), span_of(commit->author), commit_date(commit),
                          message_encoding(commit), span_of_string(commit->message)};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_checksum_update(sum, (const guchar *)"\n", 1);
        g_checksum_update(sum, (const guchar *)parts[i].data, (gssize)parts[i].len);
    }
    return g_strdup(g_checksum_get_string(sum));
}

/* The ids of the commits that were delivered before, by their fingerprints. */
static GHashTable *list_delivered(const Signing *signing, GError **error)
{
    g_autoptr(GPtrArray) commits =
        signing->delivered
            ? commit_list_read(signing->git, signing->delivered, signing->stops, error)
            : g_ptr_array_new();
    if (!commits)
        return NULL;
    GHashTable *delivered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < commits->len; i++) {
        const Commit *commit = commits->pdata[i];
        g_hash_table_insert(delivered, fingerprint(commit), g_strdup(commit->id));
    }
    return delivered;
}

static Git users_git(const Signing *signing)
{
    Git git = repository_git(signing->user_dir ?: signing->git->git_dir);
    git.git_dir = signing->user_dir ? NULL : signing->git->git_dir;
    return git;
}

static void add_joined(GStrvBuilder *words, const char *prefix, Span value)
{
    g_autofree char *word = g_strdup_printf("%s%.*s", prefix, (int)value.len, value.data);
    g_strv_builder_add(words, word);
}

static char **make_env(const Signing *signing, const Git *user, const Commit *commit)
{
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    g_autofree char *objects_dir = g_build_filename(signing->git->git_dir, "objects", NULL);
    Span name, address, date = split_identity(span_of(commit->author), &name, &address);
    g_strv_builder_addv(env, (const char **)user->env);
    add_joined(env, "GIT_OBJECT_DIRECTORY=", span_of(objects_dir));
    add_joined(env, "GIT_AUTHOR_NAME=", name);
    add_joined(env, "GIT_AUTHOR_EMAIL=", address);
    add_joined(env, "GIT_AUTHOR_DATE=@", date);
    add_joined(env, "GIT_COMMITTER_DATE=@", commit_date(commit));
    return g_strv_builder_end(env);
}

static char *sign_commit(const Signing *signing, const Commit *commit, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "-c");
    add_joined(words, "i18n.commitEncoding=", message_encoding(commit));
    g_strv_builder_add_many(words, "commit-tree", "-S", NULL);
    for (char **parent = commit->parents; *parent; parent++)
        g_strv_builder_add_many(words, "-p", *parent, NULL);
    g_strv_builder_add(words, commit->tree);
    g_auto(GStrv) args = g_strv_builder_end(words);

    Git user = users_git(signing);
    g_auto(GStrv) env = make_env(signing, &user, commit);
    user.env = (const char *const *)env;
    g_autoptr(GString) id =
        git_run(&user, (const char *const *)args, span_of_string(commit->message), NULL, error);
    return id ? g_strdup(g_strchomp(id->str)) : NULL;
}

static char *sign_all(const Signing *signing, GError **error)
{
    g_autoptr(GHashTable) delivered = list_delivered(signing, error);
    g_autoptr(GPtrArray) commits =
        delivered ? commit_list_read(signing->git, signing->tip, signing->stops, error) : NULL;
    if (!commits)
        return NULL;
    g_autoptr(GHashTable) new_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < commits->len; i++) {
        Commit *commit = commits->pdata[i];
        for (char **parent = commit->parents; *parent; parent++) {
            g_autofree char *old = *parent;
            *parent = g_strdup(g_hash_table_lookup(new_ids, old) ?: old);
        }
        g_autofree char *key = fingerprint(commit);
        char *id =
            g_strdup(g_hash_table_lookup(delivered, key)) ?: sign_commit(signing, commit, error);
        if (!id)
            return NULL;
        g_hash_table_insert(new_ids, g_strdup(commit->id), id);
    }
    return g_strdup(g_hash_table_lookup(new_ids, signing->tip) ?: signing->tip);
}

char *signing_sign(const Signing *signing, GError **error)
{
    Git user = users_git(signing);
    g_autofree char *wanted = git_line(
        &user, GIT_ARGS("config", "--type=bool", "--default=false", "commit.gpgSign"), error);
    if (!wanted)
        return NULL;
    char *tip = g_str_equal(wanted, "true") ? sign_all(signing, error) : g_strdup(signing->tip);
    if (!tip)
        g_prefix_error(error, "your git config has commit.gpgSign, and the run's commits could not "
                              "be signed; try again once `git commit -S` works here\n");
    return tip;
}
