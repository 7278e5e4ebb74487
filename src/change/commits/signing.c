/* Each commit is made again, parents first, by `git commit-tree -S`. That git runs in the user's
 * repository, for its config, but reads and writes objects in Postern's directory. It runs no hook.
 *
 * Without user.signingKey, git picks the key by the committer's name. So the committer is always
 * the user, and never the one that the run wrote into the commit. */
#include "change/commits/signing.h"

#include "workspace/repository.h"

/* The parts of a commit that signing keeps. The spans borrow from the commit's text. */
typedef struct {
    Span id;
    Span tree;
    GPtrArray *parents;
    Span author;
    Span commit_date;
    Span encoding;
    Span message;
} Commit;

static void commit_clear(Commit *commit)
{
    g_clear_pointer(&commit->parents, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Commit, commit_clear)

/* The commits that `tip` reaches and the stops do not, parents first, from `cat-file --batch`. */
static GString *read_commits(const Signing *signing, const char *tip, GError **error)
{
    g_autoptr(GString) range = g_string_new(tip);
    for (const char *const *stop = signing->stops; *stop; stop++)
        g_string_append_printf(range, "\n^%s", *stop);
    g_string_append_c(range, '\n');
    g_autoptr(GString) ids =
        git_run(signing->git, GIT_ARGS("rev-list", "--reverse", "--topo-order", "--stdin"),
                span_of_string(range), NULL, error);
    return ids ? git_run(signing->git, GIT_ARGS("cat-file", "--batch=%(objectname) %(objectsize)"),
                         span_of_string(ids), NULL, error)
               : NULL;
}

/* Splits "Name <address> seconds zone", and returns the date. */
static Span split_identity(Span identity, Span *name, Span *address)
{
    *name = *address = span_of("");
    span_take(&identity, '<', name);
    span_take(&identity, '>', address);
    return span_skip(identity, span_starts_with(identity, " "));
}

/* Takes the next commit from what read_commits() gave. */
static bool take_commit(Span *batch, Commit *commit)
{
    Span size, line, field, name, address;
    if (!span_take(batch, '\n', &size) || !span_take(&size, ' ', &commit->id))
        return false;
    Span rest = {batch->data, MIN(g_ascii_strtoull(size.data, NULL, 10), batch->len)};
    *batch = span_skip(*batch, MIN(rest.len + 1, batch->len));
    commit_clear(commit);
    *commit = (Commit){commit->id,  span_of(""), g_ptr_array_new_with_free_func(g_free),
                       span_of(""), span_of(""), span_of("UTF-8")};
    while (span_take(&rest, '\n', &line) && span_take(&line, ' ', &field)) {
        if (span_is(field, "tree") && !commit->tree.len)
            commit->tree = line;
        else if (span_is(field, "parent") && !commit->author.len)
            g_ptr_array_add(commit->parents, span_dup(line));
        else if (span_is(field, "author") && !commit->author.len)
            commit->author = line;
        else if (span_is(field, "committer") && !commit->commit_date.len)
            commit->commit_date = split_identity(line, &name, &address);
        else if (span_is(field, "encoding"))
            commit->encoding = line;
    }
    commit->message = rest;
    return true;
}

/* Equal for two commits that differ only in their signatures and their committers' names. */
static char *fingerprint(const Commit *commit)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < commit->parents->len; i++)
        g_checksum_update(sum, commit->parents->pdata[i], -1);
    const Span parts[] = {commit->tree, commit->author, commit->commit_date, commit->encoding,
                          commit->message};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_checksum_update(sum, (const guchar *)"\n", 1);
        g_checksum_update(sum, (const guchar *)parts[i].data, (gssize)parts[i].len);
    }
    return g_strdup(g_checksum_get_string(sum));
}

/* The ids of the commits that were delivered before, by their fingerprints. */
static GHashTable *list_delivered(const Signing *signing, GError **error)
{
    g_autoptr(GString) batch =
        signing->delivered ? read_commits(signing, signing->delivered, error) : g_string_new(NULL);
    if (!batch)
        return NULL;
    GHashTable *delivered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(Commit) commit = {0};
    for (Span rest = span_of_string(batch); take_commit(&rest, &commit);)
        g_hash_table_insert(delivered, fingerprint(&commit), span_dup(commit.id));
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
    Span name, address, date = split_identity(commit->author, &name, &address);
    g_strv_builder_addv(env, (const char **)user->env);
    add_joined(env, "GIT_OBJECT_DIRECTORY=", span_of(objects_dir));
    add_joined(env, "GIT_AUTHOR_NAME=", name);
    add_joined(env, "GIT_AUTHOR_EMAIL=", address);
    add_joined(env, "GIT_AUTHOR_DATE=@", date);
    add_joined(env, "GIT_COMMITTER_DATE=@", commit->commit_date);
    return g_strv_builder_end(env);
}

static char *sign_commit(const Signing *signing, const Commit *commit, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "-c");
    add_joined(words, "i18n.commitEncoding=", commit->encoding);
    g_strv_builder_add_many(words, "commit-tree", "-S", NULL);
    for (guint i = 0; i < commit->parents->len; i++)
        g_strv_builder_add_many(words, "-p", commit->parents->pdata[i], NULL);
    add_joined(words, "", commit->tree);
    g_auto(GStrv) args = g_strv_builder_end(words);

    Git user = users_git(signing);
    g_auto(GStrv) env = make_env(signing, &user, commit);
    user.env = (const char *const *)env;
    g_autoptr(GString) id = git_run(&user, (const char *const *)args, commit->message, NULL, error);
    return id ? g_strdup(g_strchomp(id->str)) : NULL;
}

static char *sign_all(const Signing *signing, GError **error)
{
    g_autoptr(GHashTable) delivered = list_delivered(signing, error);
    g_autoptr(GString) batch = delivered ? read_commits(signing, signing->tip, error) : NULL;
    if (!batch)
        return NULL;
    g_autoptr(GHashTable) new_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(Commit) commit = {0};
    for (Span rest = span_of_string(batch); take_commit(&rest, &commit);) {
        for (guint i = 0; i < commit.parents->len; i++) {
            g_autofree char *old = commit.parents->pdata[i];
            commit.parents->pdata[i] = g_strdup(g_hash_table_lookup(new_ids, old) ?: old);
        }
        g_autofree char *key = fingerprint(&commit);
        char *id =
            g_strdup(g_hash_table_lookup(delivered, key)) ?: sign_commit(signing, &commit, error);
        if (!id)
            return NULL;
        g_hash_table_insert(new_ids, span_dup(commit.id), id);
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
