#include "model/run_spec.h"

#include "policy/forge/remote.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare */
#define EACH_OPTION(option)                  \
    const RunOption *option = run_options;   \
    option < run_options + run_option_count; \
    option++
/* NOLINTEND(bugprone-macro-parentheses) */

/* Outside the command line of a run, a "publish" object asks for a publication by being there. */
static bool is_given(const char *flag, const json_t *request, RunForm form)
{
    if (form & (FORM_PUBLISH | FORM_REMOTE_PUBLISH | FORM_API) && g_str_equal(flag, "pr"))
        return json_object_get(request, SECTION_PUBLISH) != NULL;
    const RunOption *option = run_option_find(flag, form);
    return option && run_option_get(option, request);
}

static bool check_excludes(const RunOption *option, const json_t *request, RunForm form,
                           GError **error)
{
    g_auto(GStrv) flags = g_strsplit(option->excludes ?: "", " ", -1);
    for (char **flag = flags; *flag; flag++) {
        if (!is_given(*flag, request, form))
            continue;
        g_autofree char *ours = run_option_describe(option, form);
        g_autofree char *theirs = run_option_describe(run_option_find(*flag, form), form);
        return fail(error, "%s cannot go with %s; leave out one of them", ours, theirs);
    }
    return true;
}

static bool check_needs(const RunOption *option, const json_t *request, RunForm form,
                        GError **error)
{
    g_auto(GStrv) flags = g_strsplit(option->needs ?: "", " ", -1);
    g_autoptr(GString) choices = g_string_new(NULL);
    for (char **flag = flags; *flag; flag++) {
        if (is_given(*flag, request, form))
            return true;
        const RunOption *needed = run_option_find(*flag, form);
        g_autofree char *name = needed ? run_option_describe(needed, form) : NULL;
        if (name)
            g_string_append_printf(choices, "%s%s", choices->len ? " or " : "", name);
    }
    g_autofree char *ours = run_option_describe(option, form);
    return !option->needs ||
           fail(error, "%s goes with %s; add that, or leave out %s", ours, choices->str, ours);
}

static bool add_setting(Config *settings, const RunOption *option, const json_t *value,
                        GError **error)
{
    char *one[] = {json_is_true(value) ? "true" : (char *)json_string_value(value), NULL};
    g_auto(GStrv) list = json_is_array(value) ? json_to_strv(value) : NULL;
    return config_add_flag(settings, option->key, list ?: one, error);
}

static void set_field(RunSpec *spec, const RunOption *option, const json_t *value)
{
    if (option->type == OPTION_SWITCH)
        G_STRUCT_MEMBER(bool, spec, option->field) = true;
    else if (option->type == OPTION_LIST)
        G_STRUCT_MEMBER(char **, spec, option->field) = json_to_strv(value);
    else
        G_STRUCT_MEMBER(const char *, spec, option->field) = json_string_value(value);
}

static bool read_option(RunSpec *spec, const RunOption *option, const json_t *value, RunForm form,
                        GError **error)
{
    if (option->field)
        set_field(spec, option, value);
    if (option->value_field)
        G_STRUCT_MEMBER(const char *, spec, option->value_field) = json_string_value(value);
    return check_excludes(option, spec->request, form, error) &&
           check_needs(option, spec->request, form, error) &&
           (option->type != OPTION_BRANCH ||
            remote_check_branch(span_of(json_string_value(value) ?: ""), error)) &&
           (!option->is_setting || !(form & FORMS_LOCAL) ||
            add_setting(spec->settings, option, value, error));
}

/* The API has two places for the one branch that a run may write. */
static bool settle_publication(RunSpec *spec, RunForm form, GError **error)
{
    if (form & (FORM_PUBLISH | FORM_REMOTE_PUBLISH) &&
        !json_object_get(spec->request, SECTION_PUBLISH))
        json_object_set_new(spec->request, SECTION_PUBLISH, json_object());
    spec->publish = json_object_get(spec->request, SECTION_PUBLISH);
    if (spec->no_pr)
        json_object_set_new(spec->publish, "pull_request", json_false());
    const char *published = json_get_string(spec->publish, "branch");
    if (published && spec->push_branch && !g_str_equal(published, spec->push_branch))
        return fail(error, "push_branch and publish.branch name different branches; give only one");
    spec->push_branch = spec->push_branch ?: published;
    return true;
}

/* What the local options imply for each other. */
static bool settle_local(RunSpec *spec, GError **error)
{
    spec->apply |= spec->commits;
    spec->repo_is_implied = !spec->no_repo && !spec->repos && !spec->project;
    if (spec->repo_is_implied)
        spec->repos = g_strdupv((char *[]){".", NULL});
    const Setting *forge = config_get(spec->settings, KEY_FORGE);
    return !spec->push || !forge || forge->number == CONFIG_FORGE_READ ||
           fail(error, "--push needs full access to the forge, which --forge none or fetch takes "
                       "away; leave out --forge");
}

bool run_spec_read(RunSpec *spec, json_t *request, RunForm form, GError **error)
{
    *spec = (RunSpec){json_incref(request), json_to_strv(json_object_get(request, "command")),
                      .settings = config_new()};
    for (EACH_OPTION(option)) {
        const json_t *value = option->forms & form ? run_option_get(option, request) : NULL;
        if (value && !read_option(spec, option, value, form, error))
            return false;
    }
    return settle_publication(spec, form, error) &&
           (!(form & FORMS_LOCAL) || settle_local(spec, error));
}

void run_spec_clear(RunSpec *spec)
{
    for (EACH_OPTION(option))
        if (option->field && option->type == OPTION_LIST)
            g_clear_pointer(&G_STRUCT_MEMBER(char **, spec, option->field), g_strfreev);
    g_strfreev(spec->command);
    config_free(spec->settings);
    json_decref(spec->request);
}

json_t *run_spec_for_server(const RunSpec *spec)
{
    json_t *body = json_object();
    for (EACH_OPTION(option))
        if (option->forms & FORM_API && run_option_get(option, spec->request))
            run_option_set(option, body, json_incref(run_option_get(option, spec->request)));
    return body;
}

bool run_spec_delivers(const RunSpec *spec)
{
    return spec->apply || spec->branch || spec->publish;
}

/* Settings are compared in their canonical form, so that "1G" is "1024M". */
static bool has_setting(const Config *config, const Setting *wanted)
{
    const GPtrArray *settings = config_all(config, wanted->key);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *each = settings->pdata[i];
        if (g_str_equal(each->text, wanted->text) &&
            (each->details == wanted->details || json_equal(each->details, wanted->details)))
            return true;
    }
    return false;
}

static bool covers(const json_t *made, const json_t *given)
{
    for (size_t i = 0; i < json_array_size(given); i++)
        if (!json_has_string(made, json_string_value(json_array_get(given, i))))
            return false;
    return !given || json_is_array(given) || json_equal(made, given);
}

char *run_spec_find_new_flag(const RunSpec *given, const RunSpec *made)
{
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        const GPtrArray *settings = config_all(given->settings, key);
        for (guint i = 0; i < settings->len; i++)
            if (!has_setting(made->settings, settings->pdata[i]))
                return g_strdup(((const Setting *)settings->pdata[i])->origin);
    }
    for (EACH_OPTION(option))
        if (option->is_fixed &&
            !covers(run_option_get(option, made->request), run_option_get(option, given->request)))
            return run_option_describe(option, FORM_RUN);
    /* A follow-up may publish to any branch, but the door lets a thread push only to its own. */
    bool moves_push = given->push_branch && !given->publish &&
                      g_strcmp0(given->push_branch, made->push_branch) != 0;
    return moves_push ? g_strdup("--push-branch") : NULL;
}
