#include "personal/gathered.h"

#include "base/file.h"
#include "base/tree.h"
#include "sandbox/mounts/credential_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void place_free(void *data)
{
    PersonalPlace *place = data;
    g_free(place->target);
    g_bytes_unref(place->content);
    g_free(place->source);
    g_clear_pointer(&place->hidden, g_ptr_array_unref);
    g_free(place);
}

static char *find_root(const char *dir)
{
    for (g_autofree char *here = g_strdup(dir); here && *here; *strrchr(here, '/') = '\0') {
        g_autofree char *git = g_build_filename(here, ".git", NULL);
        if (access(git, F_OK) == 0)
            return g_steal_pointer(&here);
    }
    return NULL;
}

Personal *personal_new(Policy *policy, json_t *list, const char *dir)
{
    Personal *personal = g_new(Personal, 1);
    *personal = (Personal){.policy = policy,
                           .list = list,
                           .home = realpath(g_get_home_dir(), NULL) ?: g_strdup(g_get_home_dir()),
                           .root = find_root(dir),
                           .places = g_ptr_array_new_with_free_func(place_free),
                           .includes = g_ptr_array_new_with_free_func(g_free),
                           .wanted = g_ptr_array_new_with_free_func(g_free),
                           .programs = g_ptr_array_new_with_free_func(g_free)};
    personal->dir = personal->root ? g_strdup(dir) : NULL;
    return personal;
}

void personal_free(Personal *personal)
{
    json_decref(personal->list);
    g_free(personal->home);
    g_free(personal->dir);
    g_free(personal->root);
    g_ptr_array_unref(personal->places);
    g_ptr_array_unref(personal->includes);
    g_ptr_array_unref(personal->wanted);
    g_ptr_array_unref(personal->programs);
    g_free(personal);
}

char *personal_host_path(const Personal *personal, const char *name)
{
    const char *variable;
    json_t *moved;
    json_object_foreach (json_object_get(personal->list, "moved_by"), variable, moved) {
        const char *place = g_getenv(variable);
        g_auto(GStrv) prefixes = json_to_strv(moved);
        for (char **prefix = prefixes; place && *place && *prefix; prefix++)
            if (!**prefix || path_is_within(name, *prefix))
                return g_build_filename(place, name + strlen(*prefix), NULL);
    }
    return g_build_filename(personal->home, name, NULL);
}

static bool is_taken(const Personal *personal, const char *target)
{
    for (guint i = 0; i < personal->places->len; i++)
        if (path_is_within(target, ((const PersonalPlace *)personal->places->pdata[i])->target))
            return true;
    return false;
}

/* A place below the home has a relative target, so that it is found under one name only. */
static const char *shorten(const Personal *personal, const char *target)
{
    size_t len = strlen(personal->home);
    return path_is_within(target, personal->home) && target[len] == '/' ? target + len + 1 : target;
}

static bool has_room(const Personal *personal)
{
    if (personal->places->len < PERSONAL_PLACES_MAX)
        return true;
    policy_note(personal->policy->left, "your files past the first %d", PERSONAL_PLACES_MAX);
    return false;
}

static void add_place(Personal *personal, PersonalPlace place)
{
    g_ptr_array_add(personal->places, g_memdup2(&place, sizeof place));
}

void personal_show_bytes(Personal *personal, GBytes *content, const char *target)
{
    add_place(personal, (PersonalPlace){g_strdup(target), content});
}

GBytes *personal_show_file(Personal *personal, const char *source, const char *target)
{
    target = shorten(personal, target);
    if (is_taken(personal, target) || !has_room(personal))
        return NULL;
    g_autoptr(GError) error = NULL;
    GString *text = file_read(AT_FDCWD, source, PERSONAL_FILE_BYTES_MAX, &error);
    if (!text) {
        policy_note(personal->policy->left, "a file (%s)", error->message);
        return NULL;
    }
    GBytes *content = g_string_free_to_bytes(text);
    add_place(personal, (PersonalPlace){g_strdup(target), content,
                                        .is_executable = access(source, X_OK) == 0});
    return content;
}

static bool is_readable_by_all(const char *dir, const GPtrArray *files)
{
    struct stat info;
    bool readable = stat(dir, &info) == 0 && info.st_mode & S_IXOTH;
    for (guint i = 0; readable && i < files->len; i++) {
        g_autofree char *path = g_build_filename(dir, files->pdata[i], NULL);
        readable = stat(path, &info) == 0 && info.st_mode & S_IROTH;
    }
    return readable;
}

static bool copy_files(Personal *personal, const char *source, const char *target,
                       const GPtrArray *files)
{
    bool any = false;
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *from = g_build_filename(source, files->pdata[i], NULL);
        g_autofree char *to = g_build_filename(target, files->pdata[i], NULL);
        any |= !strstr(to, "/.git/") && personal_show_file(personal, from, to);
    }
    return any;
}

bool personal_show_directory(Personal *personal, const char *source, const char *target)
{
    target = shorten(personal, target);
    if (is_taken(personal, target))
        return true;
    g_autoptr(GPtrArray) hidden = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (path_is_within(personal->home, source) || !credential_files_sort(source, hidden, files)) {
        policy_note(personal->policy->left, "%s (too large to search for credentials)", source);
        return false;
    }
    if (!has_room(personal))
        return false;
    for (guint i = 0; i < hidden->len; i++)
        if (!g_str_has_suffix(hidden->pdata[i], ".git/config"))
            policy_note(personal->policy->left, "%s/%s", target, (char *)hidden->pdata[i]);
    /* A run that root starts has another user id, and could not read private files in a mount. */
    if (geteuid() == 0 && !is_readable_by_all(source, files))
        return copy_files(personal, source, target, files);
    add_place(personal,
              (PersonalPlace){g_strdup(target), NULL, g_strdup(source), g_steal_pointer(&hidden)});
    return true;
}
