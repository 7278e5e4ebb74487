#include "run/internal_run.h"

#include "base/text.h"

#include <unistd.h>

enum {
    QUOTED_BYTES_MAX = 600
};

void internal_run_set(Config *config, ConfigKey key, const char *text, const char *purpose)
{
    g_autoptr(Setting) setting = setting_new(key, FROM_FLAG, purpose, text, NULL);
    config_add(config, setting);
}

static void copy_keys(Config *to, const Config *from, const ConfigKey *keys)
{
    for (; *keys != KEY_COUNT; keys++) {
        const GPtrArray *settings = config_all(from, *keys);
        for (guint i = 0; i < settings->len; i++)
            config_add(to, settings->pdata[i]);
    }
}

Config *internal_run_config(const Config *config, const ConfigKey *extra_keys, const char *purpose)
{
    static const ConfigKey common[] = {
        KEY_CONNECT_TO,
        KEY_UPSTREAM_CAS,
        KEY_TIMEOUT,
        KEY_MEMORY,
        KEY_PIDS,
        KEY_CPUS,
        KEY_DISK,
        KEY_LIMITS_REQUIRED,
        KEY_GITHUB_HOST,
        KEY_GITHUB_KEY_FILE,
        KEY_CHANNEL,
        KEY_SECRETS_KEY_DIR,
        KEY_SECRETS_KMS_KEY,
        KEY_COUNT,
    };
    Config *narrowed = config_new();
    copy_keys(narrowed, config, common);
    copy_keys(narrowed, config, extra_keys);

    internal_run_set(narrowed, KEY_FORGE, "none", purpose);
    /* The public tier keeps logins out of the sandbox. A run that could read a login could copy it
     * into the files that it leaves. */
    internal_run_set(narrowed, KEY_TIER, "public", purpose);
    return narrowed;
}

void internal_run_quote_tail(GString *text, int fd)
{
    char tail[QUOTED_BYTES_MAX];
    off_t start = MAX(lseek(fd, 0, SEEK_END) - (off_t)sizeof tail, 0);
    ssize_t len = pread(fd, tail, sizeof tail, start);
    g_autoptr(GString) output = g_string_new_len(tail, MAX(len, 0));
    text_drop_formatting(output);
    /* The bar keeps a line from starting with "::", which a CI runner would take as a command. */
    for (Span rest = span_of_string(output), line; span_take(&rest, '\n', &line);)
        text_append_safe(g_string_append(text, "\n| "), line, TEXT_ONE_LINE);
}

bool internal_run_check_success(const Record *record, const char *who, const char *output,
                                GError **error)
{
    json_int_t status = record->exit_code;
    if (record->error)
        return fail(error, "%s", record->error);
    if (record->limit_reached)
        return status == 0 || fail(error, "%s reached the %s limit", who, record->limit_reached);
    return status == 0 || fail(error, "%s exited with %lld%s", who, status, output);
}
