#include "cli/ignored.h"

#include "base/text.h"
#include "workspace/repository.h"

#include <unistd.h>

static bool is_ignored_here(const char *path)
{
    Git git = repository_git(".");
    g_autofree char *found =
        access(path, F_OK) == 0 ? git_line(&git, GIT_ARGS("check-ignore", "--", path), NULL) : NULL;
    return found != NULL;
}

char *ignored_files_advice(const Record *record, const RunSpec *spec)
{
    if (record->command_exit_code <= 0 || !spec->repo_is_implied || spec->includes ||
        spec->continues || record->setup || record->limit_reached)
        return NULL;
    const char *program = spec->command[0];
    bool is_own_program = program[0] != '/' && strchr(program, '/');
    const char *paths[] = {"vendor", is_own_program ? program : NULL, NULL};
    for (const char **path = paths; *path; path++) {
        if (!is_ignored_here(*path))
            continue;
        g_autofree char *word = text_shell_word(*path);
        return g_strdup_printf("the run did not have your %s, since git ignores it\n"
                               "to build it in the sandbox, once for all runs: --setup COMMAND; to "
                               "bring yours in: --include %s",
                               word, word);
    }
    return NULL;
}
