#include "cli/ignored.h"

#include "base/text.h"
#include "workspace/repository.h"

#include <unistd.h>

enum {
    /* More than a person or an agent writes by hand. */
    LITTER_FILES_MIN = 100
};

static bool is_ignored_here(const char *path)
{
    Git git = repository_git(".");
    g_autofree char *found =
        access(path, F_OK) == 0 ? git_line(&git, GIT_ARGS("check-ignore", "--", path), NULL) : NULL;
    return found != NULL;
}

char *ignored_advise_including(const json_t *record, const RunOptions *options)
{
    if (json_get_integer(record, "command_exit_code") == 0 || !options->repo_is_implied ||
        options->includes || options->earlier || json_is_object(json_object_get(record, "setup")) ||
        json_get_string(record, "limit_reached"))
        return NULL;
    const char *program = options->command[0];
    bool is_own_program = program[0] != '/' && strchr(program, '/');
    const char *paths[] = {
        "node_modules", ".venv", "venv", "vendor", is_own_program ? program : NULL, NULL};
    for (const char **path = paths; *path; path++) {
        if (!is_ignored_here(*path))
            continue;
        g_autofree char *word = text_shell_word(*path);
        return g_strdup_printf("the run did not have your %s, since git ignores it\n"
                               "to make it inside, once for all runs: --setup COMMAND; "
                               "to copy yours in: --include %s",
                               word, word);
    }
    return NULL;
}

char *ignored_advise_adding(const json_t *record)
{
    const json_t *files = json_object_get(json_object_get(record, "changes"), "files");
    /* They are in order, so a directory that has most of them has the middle one. */
    const char *middle = json_get_text(json_array_get(files, json_array_size(files) / 2), "path");
    g_autofree char *dir = g_strndup(middle, strcspn(middle, "/") + 1);
    size_t added = 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        added += g_str_has_prefix(json_get_text(file, "path"), dir) &&
                 json_member_is(file, "status", "added");
    }
    if (added < LITTER_FILES_MIN || added <= json_array_size(files) / 2)
        return NULL;
    g_autofree char *safe = text_safe(dir, TEXT_ONE_LINE);
    return g_strdup_printf("most of it is new files in %s; if a tool made those, have .gitignore "
                           "name them, and run again",
                           safe);
}
