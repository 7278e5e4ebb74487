#include "run/plan/saved_options.h"

#include "base/file.h"
#include "base/helper.h"
#include "base/secret.h"
#include "credentials/run_secrets.h"
#include "policy/agents/subscription.h"
#include "state/state.h"

#include <fcntl.h>

#define FILE_NAME "options.json"

enum {
    FILE_BYTES_MAX = 16 << 20
};

/* The name under which the value of the --env at `index` is sealed. */
static char *sealed_name(size_t index)
{
    return g_strdup_printf(RUN_SECRETS_OPTION "env %zu", index);
}

static json_t *escaped(const char *text)
{
    g_autofree char *plain = g_strescape(text, NULL);
    return json_string(plain);
}

static json_t *encode_variable(const char *word, size_t index, GPtrArray *to_seal)
{
    const char *equals = strchr(word, '=');
    if (!equals || !equals[1])
        return escaped(word);
    g_autofree char *variable = g_strndup(word, (size_t)(equals - word));
    /* A subscription's token is never stored. */
    if (g_str_equal(variable, SUBSCRIPTION_VARIABLE))
        return escaped(variable);
    g_autofree char *name = sealed_name(index);
    g_ptr_array_add(to_seal, secret_new(name, span_of(equals + 1)));
    return json_pack("{s:o}", "sealed", escaped(variable));
}

static json_t *encode(const RunOption *option, const json_t *value, GPtrArray *to_seal)
{
    if (!json_is_array(value))
        return json_is_string(value) ? escaped(json_string_value(value)) : json_true();
    bool is_env = option->is_setting && option->key == KEY_ENV;
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *word = json_string_value(json_array_get(value, i));
        json_array_append_new(list, is_env ? encode_variable(word, i, to_seal) : escaped(word));
    }
    return list;
}

bool saved_options_store(const char *state, const char *id, const RunSpec *spec, bool durable,
                         GPtrArray *to_seal, GError **error)
{
    json_t *flags = json_object();
    for (const RunOption *option = run_options; option < run_options + run_option_count; option++) {
        const json_t *value = run_option_get(option, spec->request);
        if (value && option->forms & (FORM_RUN | FORM_THREAD) && !option->is_once)
            json_object_set_new(flags, run_option_flag(option), encode(option, value, to_seal));
    }
    /* Without --push, the branch was that of --pr. */
    if (!spec->push)
        json_object_del(flags, "push-branch");
    g_autofree char *cwd = g_get_current_dir();
    g_autoptr(json_t) document = json_pack("{s:o, s:b, s:o}", "cwd", helper_encode_path(cwd),
                                           "starts_agent", spec->starts_agent, "flags", flags);
    g_autofree char *path = state_run_path(state, id, FILE_NAME);
    g_autofree char *text = json_print(document, false);
    return file_replace(path, span_of(text), durable, error);
}

bool saved_options_exist(const char *state, const char *id)
{
    g_autofree char *path = state_run_path(state, id, FILE_NAME);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

typedef struct {
    const char *state;
    const char *id;
    GPtrArray *values; /* of Secret; loaded when the first is needed */
    GError *failure;   /* why they could not be loaded */
} Unsealing;

static void unsealing_clear(Unsealing *unsealing)
{
    g_clear_pointer(&unsealing->values, g_ptr_array_unref);
    g_clear_error(&unsealing->failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unsealing, unsealing_clear)

static char *unseal_variable(Unsealing *unsealing, const char *variable, size_t index,
                             GError **error)
{
    if (!unsealing->values && !unsealing->failure)
        unsealing->values = vault_open_run(unsealing->state, unsealing->id, &unsealing->failure);
    g_autofree char *name = sealed_name(index);
    const Secret *sealed = unsealing->values ? secret_list_find(unsealing->values, name) : NULL;
    const char *value = sealed ? secret_reveal(sealed).data : g_getenv(variable);
    if (value)
        return g_strconcat(variable, "=", value, NULL);
    error_set(error,
              "the value that run %s had for --env %s cannot be unsealed: %s\n"
              "to go on, set $%s",
              unsealing->id, variable,
              unsealing->failure ? unsealing->failure->message : "it is missing", variable);
    return NULL;
}

static json_t *decode_word(Unsealing *unsealing, const json_t *stored, size_t index, GError **error)
{
    const char *sealed = json_get_string(stored, "sealed");
    g_autofree char *text = g_strcompress(sealed ?: json_string_value(stored) ?: "");
    g_autofree char *word = sealed ? unseal_variable(unsealing, text, index, error) : NULL;
    return sealed && !word ? NULL : json_string_nocheck(word ?: text);
}

static json_t *decode(Unsealing *unsealing, const RunOption *option, const json_t *stored,
                      GError **error)
{
    if (option->type != OPTION_LIST)
        return option->type == OPTION_SWITCH ? json_true()
                                             : decode_word(unsealing, stored, 0, error);
    g_autoptr(json_t) list = json_array();
    for (size_t i = 0; i < json_array_size(stored); i++) {
        json_t *word = decode_word(unsealing, json_array_get(stored, i), i, error);
        if (!word)
            return NULL;
        json_array_append_new(list, word);
    }
    return g_steal_pointer(&list);
}

bool saved_options_load(const char *state, const char *id, RunForm form, SavedOptions *options,
                        GError **error)
{
    g_autofree char *path = state_run_path(state, id, FILE_NAME);
    g_autoptr(GString) text = file_read(AT_FDCWD, path, FILE_BYTES_MAX, error);
    if (!text)
        return false;
    g_autoptr(json_t) document = json_parse(span_of_string(text), NULL);
    json_t *flags = json_object_get(document, "flags"), *stored;
    *options = (SavedOptions){json_object(), helper_decode_path(json_object_get(document, "cwd")),
                              json_is_true(json_object_get(document, "starts_agent"))};
    if (!json_is_object(flags) || !options->cwd)
        return fail(error, "%s is damaged", path);
    g_auto(Unsealing) unsealing = {state, id};
    const char *flag;
    json_object_foreach (flags, flag, stored) {
        const RunOption *option = run_option_find(flag, FORM_RUN | FORM_THREAD);
        if (!option)
            return fail(error, "run %s was started with --%s, by a later Postern; upgrade to go on",
                        id, flag);
        if (!(option->forms & form))
            continue;
        json_t *value = decode(&unsealing, option, stored, error);
        if (!value)
            return false;
        run_option_set(option, options->request, value);
    }
    return true;
}

void saved_options_clear(SavedOptions *options)
{
    json_decref(options->request);
    g_free(options->cwd);
}
