/* The format is "newc"; see the kernel's Documentation/driver-api/early-userspace/buffer-format. */
#include "isolation/backends/initramfs.h"

#include "base/fd.h"
#include "base/file.h"
#include "isolation/machine_spec.h"
#include "sandbox/mounts/inside_libraries.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    FILE_BYTES_MAX = 64 << 20
};

typedef struct {
    GString *archive;
    char **dependencies; /* the lines of modules.dep */
    GPtrArray *added;
} Packer;

static void pad(GString *archive)
{
    while (archive->len % 4 != 0)
        g_string_append_c(archive, '\0');
}

static void add_entry(GString *archive, const char *name, unsigned mode, Span content)
{
    const size_t fields[13] = {[1] = mode, [4] = 1, [6] = content.len, [11] = strlen(name) + 1};
    g_string_append(archive, "070701");
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        g_string_append_printf(archive, "%08zx", fields[i]);
    pad(g_string_append_len(archive, name, (gssize)strlen(name) + 1));
    pad(g_string_append_len(archive, content.data, (gssize)content.len));
}

static bool add_file(GString *archive, const char *name, const char *path, GError **error)
{
    g_autoptr(GString) content = file_read(AT_FDCWD, path, FILE_BYTES_MAX, error);
    if (content)
        add_entry(archive, name, S_IFREG | 0755, span_of_string(content));
    return content != NULL;
}

static bool add_libraries(GString *archive, GError **error)
{
    g_autoptr(MountPlan) libraries = mount_plan_new();
    inside_libraries_add(libraries);
    for (guint i = 0; i < libraries->len; i++) {
        const Mount *library = libraries->pdata[i];
        const char *name = library->target + 1;
        for (const char *end = name; (end = strchr(end, '/')); end++) {
            g_autofree char *dir = g_strndup(name, (size_t)(end - name));
            add_entry(archive, dir, S_IFDIR | 0755, span_of(""));
        }
        if (!add_file(archive, name, library->source, error))
            return false;
    }
    return true;
}

/* Adds a module and those that it depends on. A module that modules.dep does not list is taken to
 * be built in; if it is not, the guest reports what it lacks. A line of modules.dep names the
 * module and then its dependencies, the most basic last. */
static bool add_module(Packer *packer, const char *module, GError **error)
{
    g_autofree char *pattern = g_strconcat("*/", module, ".ko*:*", NULL);
    char **line = packer->dependencies;
    while (*line && !g_pattern_match_simple(pattern, *line))
        line++;
    g_auto(GStrv) files = g_strsplit_set(*line ?: "", ": ", -1);
    for (guint i = g_strv_length(files); i-- > 0;) {
        if (!*files[i] ||
            g_ptr_array_find_with_equal_func(packer->added, files[i], g_str_equal, NULL))
            continue;
        g_autofree char *name = g_strdup_printf("modules/%u.ko", packer->added->len);
        g_autofree char *path = g_build_filename(MACHINE_MODULES, files[i], NULL);
        if (!add_file(packer->archive, name, path, error))
            return false;
        g_ptr_array_add(packer->added, g_strdup(files[i]));
    }
    return true;
}

int initramfs_make(const char *const *modules, GError **error)
{
    g_autoptr(GString) list =
        file_read(AT_FDCWD, MACHINE_MODULES "/modules.dep", FILE_BYTES_MAX, error);
    if (!list)
        return -1;
    g_auto(GStrv) lines = g_strsplit(list->str, "\n", -1);
    g_autoptr(GString) archive = g_string_new(NULL);
    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func(g_free);
    Packer packer = {archive, lines, added};
    add_entry(archive, "modules", S_IFDIR | 0755, span_of(""));
    for (; *modules; modules++)
        if (!add_module(&packer, *modules, error))
            return -1;
    if (!add_file(archive, "init", MACHINE_SHARE MACHINE_GUEST, error) ||
        !add_libraries(archive, error))
        return -1;
    add_entry(archive, "TRAILER!!!", 0, span_of(""));
    return fd_from_bytes(span_of_string(archive), error);
}
