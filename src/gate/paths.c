#include "gate/paths.h"

#include "base/json.h"

#include <fnmatch.h>

extern const char data_protected_paths[];

typedef struct {
    PathVerdict verdict;
    GPtrArray *patterns; /* each a list of names */
    GPtrArray *exceptions;
    bool is_firm; /* `unprotect` does not lift it */
} Group;

struct PathRules {
    json_t *data;
    GArray *groups;
    GPtrArray *unprotected;
    GPtrArray *lockfiles;
};

typedef enum {
    MATCH_BELOW = 1, /* the path may go on past the pattern */
    MATCH_ABOVE = 2, /* the pattern may go on past the path */
    MATCH_SHORT = 4, /* a name may be the 8.3 form of the pattern's */
} MatchFlags;

static char *fold_unicode(const char *name)
{
    if (g_str_is_ascii(name))
        return g_ascii_strdown(name, -1);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *plain = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKD);
    g_autoptr(GString) upper = g_string_new(NULL);
    /* HFS+ skips format characters. NTFS compares in upper case, where a dotless i is an I. */
    for (const char *at = plain; *at; at = g_utf8_next_char(at))
        if (g_unichar_type(g_utf8_get_char(at)) != G_UNICODE_FORMAT)
            g_string_append_unichar(upper, g_unichar_toupper(g_utf8_get_char(at)));
    return g_utf8_casefold(upper->str, -1);
}

char *path_fold_name(const char *name)
{
    /* Windows drops the name of a stream, and then dots and spaces at the end. */
    char *folded = fold_unicode(name);
    size_t len = strcspn(folded, ":");
    while (len > 0 && (folded[len - 1] == '.' || folded[len - 1] == ' '))
        len--;
    folded[len] = '\0';
    return folded;
}

/* Whether Windows could give the file `full` the name `name` as well, as .github has github~1. */
static bool is_short_name(const char *name, const char *full)
{
    const char *tilde = strchr(name, '~');
    if (!tilde || tilde[1] < '1' || tilde[1] > '9' || strpbrk(full, "*?["))
        return false;
    full += strspn(full, ".");
    const char *extension = strrchr(full, '.') ?: full + strlen(full);
    g_autoptr(GString) alias = g_string_new(NULL);
    for (const char *at = full; at < extension && alias->len < 6; at++)
        if (*at != '.' && *at != ' ')
            g_string_append_c(alias, *at);
    g_string_append_printf(alias, "~%c%.4s", tilde[1], extension);
    return g_str_equal(name, alias->str);
}

static bool folded_is_git(const char *folded)
{
    return g_str_equal(folded, ".git") || is_short_name(folded, ".git");
}

bool path_name_is_git(const char *name)
{
    g_autofree char *folded = path_fold_name(name);
    return folded_is_git(folded);
}

static bool name_matches(const char *pattern, const char *name, unsigned flags)
{
    if (*pattern != *name && !strchr("*?[\\", *pattern))
        return (flags & MATCH_SHORT) && is_short_name(name, pattern);
    return fnmatch(pattern, name, 0) == 0 ||
           ((flags & MATCH_SHORT) && is_short_name(name, pattern));
}

static bool names_match(char *const *pattern, char *const *names, unsigned flags)
{
    for (; *pattern; pattern++, names++) {
        if (g_str_equal(*pattern, "**")) {
            for (; *names; names++)
                if (!pattern[1] || names_match(pattern + 1, names, flags))
                    return true;
            return false;
        }
        if (!*names || !name_matches(*pattern, *names, flags))
            return false;
        if (!names[1] && (flags & MATCH_ABOVE))
            return true;
    }
    return !*names || (flags & MATCH_BELOW);
}

static bool any_matches(const GPtrArray *patterns, char *const *names, unsigned flags)
{
    for (guint i = 0; i < patterns->len; i++)
        if (names_match(patterns->pdata[i], names, flags))
            return true;
    return false;
}

static GPtrArray *parse_patterns(char *const *texts, bool fold)
{
    GPtrArray *patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (; texts && *texts; texts++) {
        g_autofree char *text = fold ? fold_unicode(*texts) : g_strdup(*texts);
        g_auto(GStrv) names = g_strsplit(text, "/", -1);
        g_autoptr(GStrvBuilder) pattern = g_strv_builder_new();
        const char *slash = strchr(text, '/');
        if (!slash || !slash[1])
            g_strv_builder_add(pattern, "**");
        for (char **name = names; *name; name++)
            if (**name && !g_str_equal(*name, "."))
                g_strv_builder_add(pattern, *name);
        g_ptr_array_add(patterns, g_strv_builder_end(pattern));
    }
    return patterns;
}

static GPtrArray *parse_member(const json_t *object, const char *key, bool fold)
{
    g_auto(GStrv) texts = json_to_strv(json_object_get(object, key));
    return parse_patterns(texts, fold);
}

static void add_groups(PathRules *rules, const char *key, PathClass class)
{
    const json_t *list = json_object_get(rules->data, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        Group group = {{class, json_get_string(item, "what")},
                       parse_member(item, "patterns", true),
                       parse_member(item, "except", false)};
        g_array_append_val(rules->groups, group);
    }
}

static bool check_patterns(char *const *texts, GError **error)
{
    for (; texts && *texts; texts++)
        if ((*texts)[strspn(*texts, "./")] == '\0' || **texts == '!')
            return fail(error, "\"%s\" is not a path pattern", *texts);
    return true;
}

PathRules *path_rules_new(char *const *protect, char *const *unprotect, GError **error)
{
    if (!check_patterns(protect, error) || !check_patterns(unprotect, error))
        return NULL;
    json_t *data = json_parse(span_of(data_protected_paths), error);
    if (!data)
        return NULL;
    PathRules *rules = g_new0(PathRules, 1);
    rules->data = data;
    rules->groups = g_array_new(FALSE, FALSE, sizeof(Group));
    add_groups(rules, "github", PATH_GITHUB);
    add_groups(rules, "protected", PATH_PROTECTED);
    add_groups(rules, "secret", PATH_SECRET_FILE);
    Group added = {{PATH_PROTECTED, "a path that the policy protects"},
                   parse_patterns(protect, true),
                   parse_patterns(NULL, false)};
    g_array_append_val(rules->groups, added);
    rules->unprotected = parse_patterns(unprotect, false);
    rules->lockfiles = parse_member(data, "lockfiles", false);
    return rules;
}

void path_rules_require_approval(PathRules *rules, char *const *patterns, char *const *approved)
{
    Group group = {{PATH_PROTECTED, "a path that needs an approval"},
                   parse_patterns(patterns, true),
                   parse_patterns(approved, false),
                   .is_firm = true};
    g_array_append_val(rules->groups, group);
}

void path_rules_free(PathRules *rules)
{
    for (guint i = 0; i < rules->groups->len; i++) {
        g_ptr_array_unref(g_array_index(rules->groups, Group, i).patterns);
        g_ptr_array_unref(g_array_index(rules->groups, Group, i).exceptions);
    }
    g_array_unref(rules->groups);
    g_ptr_array_unref(rules->unprotected);
    g_ptr_array_unref(rules->lockfiles);
    json_decref(rules->data);
    g_free(rules);
}

static char **split_names(const char *path, const char *separators, char *(*fold)(const char *))
{
    g_auto(GStrv) names = g_strsplit_set(path, separators, -1);
    char **folded = g_new0(char *, g_strv_length(names) + 1);
    size_t count = 0;
    for (char **name = names; *name; name++) {
        char *one = fold(*name);
        if (*one)
            folded[count++] = one;
        else
            g_free(one);
    }
    return folded;
}

static const char *why_illegal(const char *path, char *const *exact, char *const *folded)
{
    g_auto(GStrv) windows = g_strsplit_set(path, "/\\", -1);
    if (g_strv_contains((const char *const *)windows, "..") ||
        g_strv_contains((const char *const *)exact, "."))
        return "a path through \".\" or \"..\"";
    for (; *folded; folded++)
        if (folded_is_git(*folded))
            return "a path that git or a filesystem could take for .git";
    return NULL;
}

PathVerdict path_judge(const PathRules *rules, const char *path, bool is_link)
{
    g_auto(GStrv) exact = g_strsplit(path, "/", -1);
    g_auto(GStrv) posix = split_names(path, "/", fold_unicode);
    g_auto(GStrv) windows = split_names(path, "/\\", path_fold_name);
    const char *why = why_illegal(path, exact, windows);
    if (why)
        return (PathVerdict){PATH_ILLEGAL, why};
    bool plain = g_strv_equal((const char *const *)posix, (const char *const *)windows);

    /* Protection covers every spelling. An exemption covers only the one that it names. */
    for (guint i = 0; i < rules->groups->len; i++) {
        const Group *group = &g_array_index(rules->groups, Group, i);
        unsigned flags = MATCH_SHORT | (is_link ? MATCH_ABOVE : 0) |
                         (group->verdict.class == PATH_SECRET_FILE ? 0 : MATCH_BELOW);
        if ((any_matches(group->patterns, posix, flags) ||
             (!plain && any_matches(group->patterns, windows, flags))) &&
            !(plain && (any_matches(group->exceptions, exact, 0) ||
                        (!group->is_firm && any_matches(rules->unprotected, exact, MATCH_BELOW)))))
            return group->verdict;
    }
    return (PathVerdict){PATH_FREE, NULL};
}

bool path_is_unprotected(const PathRules *rules, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    return any_matches(rules->unprotected, names, MATCH_BELOW);
}

bool path_is_lockfile(const PathRules *rules, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    return any_matches(rules->lockfiles, names, 0);
}
