#include "workspace/store/refs.h"

#include "workspace/git/entries.h"

static const char *branch_setting(const Repository *repository, const char *branch,
                                  const char *name)
{
    g_autofree char *key = g_strjoin(".", "branch", branch, name, NULL);
    return repository_setting(repository, key);
}

bool refs_find_upstream(const Repository *repository, const char *branch, Upstream *upstream)
{
    bool is_mirror = repository->is_mirror;
    upstream->remote =
        g_strdup(is_mirror ? "origin" : branch_setting(repository, branch, "remote"));
    upstream->merge = is_mirror ? g_strconcat(REFS_HEADS, branch, NULL)
                                : g_strdup(branch_setting(repository, branch, "merge"));
    if (!upstream->remote || !upstream->merge || !g_str_has_prefix(upstream->merge, REFS_HEADS))
        return false;
    upstream->ref = g_str_equal(upstream->remote, ".")
                        ? g_strdup(upstream->merge)
                        : g_strdup_printf("refs/remotes/%s/%s", upstream->remote,
                                          upstream->merge + strlen(REFS_HEADS));
    return true;
}

void upstream_clear(Upstream *upstream)
{
    g_free(upstream->remote);
    g_free(upstream->merge);
    g_free(upstream->ref);
}

char *refs_origin_head(const Repository *repository)
{
    const char *prefix = repository->is_mirror ? REFS_HEADS : REFS_ORIGIN;
    g_autofree char *target =
        repository_symbolic_ref(repository, repository->is_mirror ? "HEAD" : REFS_ORIGIN "HEAD");
    return target && g_str_has_prefix(target, prefix)
               ? g_strconcat(REFS_ORIGIN, target + strlen(prefix), NULL)
               : NULL;
}

/* The names that the default branch may have, the likeliest first. */
static char **list_default_names(const Repository *repository)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autofree char *origin_head = refs_origin_head(repository);
    const char *configured = repository_setting(repository, "init.defaultbranch");
    if (origin_head)
        g_strv_builder_add(names, origin_head + strlen(REFS_ORIGIN));
    if (configured)
        g_strv_builder_add(names, configured);
    g_strv_builder_add_many(names, "main", "master", NULL);
    return g_strv_builder_end(names);
}

/* The refs that come with a branch. */
static char **refs_of_branch(const Repository *repository, const char *branch)
{
    g_autofree char *local = g_strconcat(REFS_HEADS, branch, NULL);
    g_autofree char *at_origin = g_strconcat(REFS_ORIGIN, branch, NULL);
    g_auto(Upstream) upstream = {0};
    refs_find_upstream(repository, branch, &upstream);
    return g_strdupv((char *[]){local, at_origin, upstream.ref, NULL});
}

/* Asks for tags and for the refs of these branches alone, since a repository may have thousands. */
static char *ask_git(const Repository *repository, const char *branch, char **default_names)
{
    static const char format[] = "--format=%(if)%(object)%(then)%(object)%(else)%(objectname)%(end)"
                                 " %(objecttype) %(objectname) %(refname)";
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "for-each-ref", format, "refs/tags", NULL);
    g_auto(GStrv) own = branch ? refs_of_branch(repository, branch) : g_new0(char *, 1);
    g_strv_builder_addv(builder, (const char **)own);
    for (char **name = default_names; *name; name++) {
        g_auto(GStrv) refs = refs_of_branch(repository, *name);
        g_strv_builder_addv(builder, (const char **)refs);
    }
    g_auto(GStrv) args = g_strv_builder_end(builder);
    Git git = repository_git(repository->root);
    return git_line(&git, (const char *const *)args, NULL) ?: g_strdup("");
}

/* Copies the branch's refs from `found` to `given`. False if it has none. */
static bool give_branch(json_t *given, const json_t *found, const Repository *repository,
                        const char *branch)
{
    g_auto(GStrv) refs = refs_of_branch(repository, branch);
    bool has_any = false;
    for (char **ref = refs; *ref; ref++) {
        json_t *id = json_object_get(found, repository->is_mirror ? refs[0] : *ref);
        has_any |= id && json_object_set(given, *ref, id) == 0;
    }
    return has_any;
}

void refs_list(RefList *list, const Repository *repository, const char *branch)
{
    g_auto(GStrv) default_names = list_default_names(repository);
    g_autofree char *output = ask_git(repository, branch, default_names);
    g_autoptr(json_t) found = json_object();
    GString *tags = g_string_new("");
    for (Span rest = span_of(output), line; span_take(&rest, '\n', &line);) {
        g_autofree char *text = span_dup(line);
        const char *ref = strrchr(text, ' ');
        Span target, type;
        if (!ref || !span_take(&line, ' ', &target) || !span_take(&line, ' ', &type))
            continue;
        if (g_str_has_prefix(ref + 1, "refs/tags/"))
            g_string_append_printf(tags, "%s\n", text);
        else if (span_is(type, "commit"))
            json_object_set_new(found, ref + 1, json_stringn(target.data, target.len));
    }
    *list = (RefList){json_object(), g_string_free(tags, FALSE)};
    if (branch)
        give_branch(list->given, found, repository, branch);
    for (char **name = default_names; *name; name++)
        if (give_branch(list->given, found, repository, *name))
            break;
}

void ref_list_clear(RefList *list)
{
    json_decref(list->given);
    g_free(list->tags);
}

json_t *refs_from_json(json_t *refs)
{
    json_t *sound = json_object(), *id;
    const char *ref;
    json_object_foreach (refs, ref, id)
        if (g_str_has_prefix(ref, "refs/") && !strpbrk(ref, " \n") && !strstr(ref, "..") &&
            git_is_object_id(span_of(json_string_value(id) ?: "")))
            json_object_set(sound, ref, id);
    return sound;
}

char **refs_other_tips(json_t *refs, const char *head)
{
    g_autoptr(Entries) sorted = entries_new();
    const char *ref;
    json_t *id;
    json_object_foreach (refs, ref, id)
        if (g_strcmp0(json_string_value(id), head) != 0)
            entries_set(sorted, json_string_value(id), &(Entry){0});
    g_autoptr(GStrvBuilder) tips = g_strv_builder_new();
    ENTRIES_FOREACH (node, sorted)
        g_strv_builder_add(tips, g_tree_node_key(node));
    return g_strv_builder_end(tips);
}
