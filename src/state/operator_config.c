#include "state/operator_config.h"

#include "base/file.h"
#include "base/yaml.h"
#include "gate/bounds.h"
#include "policy/config/isolation.h"
#include "sandbox/limits/resources.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    UNATTENDED_TIMEOUT_MS = 2 * 60 * 60 * 1000
};

static void add_defaults(Config *config)
{
    Limits limits = limits_default();
    config_add_default(config, KEY_REGISTRIES, CONFIG_REGISTRIES_OPEN);
    config_add_default(config, KEY_FORGE, CONFIG_FORGE_FETCH);
    config_add_default(config, KEY_TIMEOUT, UNATTENDED_TIMEOUT_MS);
    config_add_default(config, KEY_MEMORY, limits.memory_bytes);
    config_add_default(config, KEY_PIDS, limits.pids);
    config_add_default(config, KEY_CPUS, limits.millicpus);
    config_add_default(config, KEY_DISK, limits.disk_bytes);
    config_add_default(config, KEY_LIMITS_REQUIRED, false);
    config_add_default(config, KEY_ISOLATION, ISOLATION_NAMESPACE);
    config_add_default(config, KEY_GATE_FILES, GATE_DEFAULT_FILES);
    config_add_default(config, KEY_GATE_LINES, GATE_DEFAULT_LINES);
    config_add_default(config, KEY_GATE_FILE_SIZE, GATE_DEFAULT_FILE_BYTES);
    config_add_default(config, KEY_GATE_TIMEOUT, GATE_DEFAULT_TIMEOUT_MS);
}

void operator_config_scale_limits(Config *config)
{
    if (config_number(config, KEY_ISOLATION) == ISOLATION_VM)
        return;
    Limits limits = limits_for_machine();
    config_add_default(config, KEY_MEMORY, limits.memory_bytes);
    config_add_default(config, KEY_PIDS, limits.pids);
    config_add_default(config, KEY_CPUS, limits.millicpus);
}

static bool is_absent(const char *path)
{
    struct stat info;
    return lstat(path, &info) < 0 && (errno == ENOENT || errno == ENOTDIR);
}

char *operator_config_path(const char *named)
{
    return g_strdup(named)
               ?: g_build_filename(g_get_user_config_dir(), "postern", "config.yaml", NULL);
}

static bool add_operator_file(Config *config, const char *named, GError **error)
{
    g_autofree char *path = operator_config_path(named);
    if (!named && is_absent(path)) {
        g_autofree char *dir = g_path_get_dirname(path);
        g_autofree char *misnamed = g_build_filename(dir, "config.yml", NULL);
        return is_absent(misnamed) ||
               fail(error, "%s is not read; rename it to config.yaml", misnamed);
    }
    g_autoptr(GString) text = file_read(AT_FDCWD, path, YAML_BYTES_MAX, error);
    return text && config_add_file(config, FROM_OPERATOR, path, span_of_string(text), error);
}

Config *operator_config_load(const char *path, const Config *flags, GError **error)
{
    g_autoptr(Config) config = config_new();
    add_defaults(config);
    if (!add_operator_file(config, path, error))
        return NULL;
    if (flags)
        config_add_all(config, flags);
    return g_steal_pointer(&config);
}
