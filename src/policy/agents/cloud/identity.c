#include "policy/agents/cloud/identity.h"

#include "base/secret.h"
#include "policy/agents/login.h"
#include "policy/agents/settings/reader.h"

#define EXPORT_ADVICE                                                                  \
    "set $AWS_BEARER_TOKEN_BEDROCK, or export temporary keys: eval \"$(aws configure " \
    "export-credentials --format env)\"; unset AWS_PROFILE"
#define LOGIN_ADVICE                                                                            \
    "run `gcloud auth application-default login`, or set $GOOGLE_APPLICATION_CREDENTIALS to a " \
    "service account's key file"

/* Adds the NAME = VALUE lines of one section of an INI file to `into`. */
static bool read_section(const AgentSettings *settings, const char *path, const char *section,
                         json_t *into, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) text = settings->sources->read(path, &cause);
    if (!text)
        return !cause || fail(error, "%s", cause->message);
    bool is_inside = false;
    for (Span rest = span_of_string(text), span; span_take(&rest, '\n', &span);) {
        g_autofree char *line = g_strstrip(span_dup(span));
        char *end = strchr(line, *line == '[' ? ']' : '=');
        if (!end)
            continue;
        *end = '\0';
        if (*line == '[')
            is_inside = g_str_equal(g_strstrip(line + 1), section);
        else if (is_inside)
            json_object_set_new(into, g_strchomp(line), json_text(g_strchug(end + 1)));
    }
    return true;
}

static bool take_aws_keys(CloudIdentity *identity, const char *id, const char *secret,
                          const char *session, GError **error)
{
    if (!login_could_be_token(id) || !login_could_be_token(secret) ||
        (session && !login_could_be_token(session)))
        return fail(error, "%s has no valid access key id and secret key\n" EXPORT_ADVICE,
                    identity->source);
    identity->name = "AWS credentials";
    identity->aws_keys = secret_list_new();
    g_ptr_array_add(identity->aws_keys, secret_new(AWS_KEY_ID, span_of(id)));
    g_ptr_array_add(identity->aws_keys, secret_new(AWS_SECRET_KEY, span_of(secret)));
    if (session)
        g_ptr_array_add(identity->aws_keys, secret_new(AWS_SESSION_TOKEN, span_of(session)));
    return true;
}

static bool take_aws_profile(CloudIdentity *identity, const json_t *profile, GError **error)
{
    /* With any of these, AWS's SDKs may act as somebody else than the profile's keys are. */
    static const char *const indirect[] = {"role_arn", "sso_session", "sso_start_url",
                                           "credential_process", "login_session"};
    for (size_t i = 0; i < G_N_ELEMENTS(indirect); i++)
        if (json_object_get(profile, indirect[i]))
            return fail(error, "%s has %s, which Postern does not follow\n" EXPORT_ADVICE,
                        identity->source, indirect[i]);
    return take_aws_keys(identity, json_get_string(profile, "aws_access_key_id"),
                         json_get_string(profile, "aws_secret_access_key"),
                         json_get_string(profile, "aws_session_token"), error);
}

bool cloud_identity_find_aws(const AgentSettings *settings, CloudIdentity *identity, json_t *values,
                             GError **error)
{
    const char *named = agent_settings_get(settings, "AWS_PROFILE"), *name = named ?: "default";
    g_autofree char *config = reader_directory(settings, "AWS_CONFIG_FILE", ".aws/config");
    g_autofree char *keys =
        reader_directory(settings, "AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials");
    g_autofree char *section = g_strconcat("profile ", name, NULL);
    g_autoptr(json_t) profile = json_object();
    if (!read_section(settings, config, g_str_equal(name, "default") ? name : section, profile,
                      error) ||
        !read_section(settings, keys, name, profile, error))
        return false;
    json_object_set(values, "region", json_object_get(profile, "region"));
    if (!identity)
        return true;
    identity->file = g_steal_pointer(&keys);
    const char *id = agent_settings_get(settings, "AWS_ACCESS_KEY_ID");
    if (named || !id) {
        identity->source = g_strconcat("the AWS ", section, NULL);
        return take_aws_profile(identity, profile, error);
    }
    identity->source = g_strdup("$AWS_ACCESS_KEY_ID");
    return take_aws_keys(identity, id, agent_settings_get(settings, "AWS_SECRET_ACCESS_KEY"),
                         agent_settings_get(settings, "AWS_SESSION_TOKEN"), error);
}

static bool is_usable(const json_t *file)
{
    if (json_object_get(file, "universe_domain") &&
        !json_member_is(file, "universe_domain", "googleapis.com"))
        return false;
    if (json_member_is(file, "type", "service_account"))
        return json_get_string(file, "client_email") && json_get_string(file, "private_key");
    return json_member_is(file, "type", "authorized_user") &&
           login_could_be_token(json_get_string(file, "client_id")) &&
           login_could_be_token(json_get_string(file, "client_secret")) &&
           login_could_be_token(json_get_string(file, "refresh_token"));
}

bool cloud_identity_find_google(const AgentSettings *settings, CloudIdentity *identity,
                                json_t *values, GError **error)
{
    g_autofree char *directory = reader_directory(settings, "CLOUDSDK_CONFIG", ".config/gcloud");
    identity->file =
        g_strdup(agent_settings_get(settings, "GOOGLE_APPLICATION_CREDENTIALS"))
            ?: g_build_filename(directory, "application_default_credentials.json", NULL);
    g_autoptr(GString) text = settings->sources->read(identity->file, NULL);
    if (!text)
        return fail(error, "%s is missing or cannot be read\n" LOGIN_ADVICE, identity->file);
    json_t *file = identity->google = json_parse(span_of_string(text), NULL);
    if (!is_usable(file))
        return fail(error,
                    "%s is neither a user's login nor a service account's key for googleapis.com, "
                    "and Postern supports no other kind\n" LOGIN_ADVICE,
                    identity->file);
    const char *quota = agent_settings_get(settings, "GOOGLE_CLOUD_QUOTA_PROJECT")
                            ?: json_get_text(file, "quota_project_id");
    if (quota[strspn(quota, G_CSET_a_2_z G_CSET_DIGITS "-.:")])
        return fail(error,
                    "the quota project is not a project's id; correct it in "
                    "$GOOGLE_CLOUD_QUOTA_PROJECT or in %s",
                    identity->file);
    identity->name = "Google credentials";
    identity->source = g_strdup(json_get_string(file, "client_email") ?: "your gcloud login");
    identity->quota_project = *quota ? g_strdup(quota) : NULL;
    json_object_set(values, "project", json_object_get(file, "project_id"));
    return true;
}
