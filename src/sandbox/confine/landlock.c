#include "sandbox/confine/landlock.h"

#include "base/fd.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Later than the oldest kernel headers that we build with; see landlock(7). */
#define ACCESS_VERSION_1 ((1ULL << 13) - 1)
#define ACCESS_REFER (1ULL << 13)
#define ACCESS_TRUNCATE (1ULL << 14)

#define ACCESS_ON_FILES                                                                          \
    (LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | \
     ACCESS_TRUNCATE)

int landlock_version(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return version < 0 ? 0 : (int)version;
}

static bool add_rule(int ruleset, uint64_t handled, const LandlockRule *rule, GError **error)
{
    AUTO_CLOSE int fd = open(rule->path, O_PATH | O_CLOEXEC);
    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
        return true;
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0)
        return fail_errno(error, "cannot open %s", rule->path);

    uint64_t access = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
    if (rule->access == LANDLOCK_RUN)
        access |= LANDLOCK_ACCESS_FS_EXECUTE;
    if (rule->access == LANDLOCK_WRITE)
        access = handled & ~(LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
                             LANDLOCK_ACCESS_FS_MAKE_BLOCK);
    if (!S_ISDIR(info.st_mode))
        access &= ACCESS_ON_FILES;
    struct landlock_path_beneath_attr beneath = {.allowed_access = access, .parent_fd = fd};
    if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &beneath, 0) < 0)
        return fail_errno(error, "cannot add a Landlock rule for %s", rule->path);
    return true;
}

bool landlock_confine(const LandlockRule *rules, size_t count, GError **error)
{
    int version = landlock_version();
    if (version == 0)
        return fail_errno(
            error, "this kernel offers no Landlock (run `postern doctor` to see how to fix this)");
    uint64_t handled =
        ACCESS_VERSION_1 | (version >= 2 ? ACCESS_REFER : 0) | (version >= 3 ? ACCESS_TRUNCATE : 0);
    struct landlock_ruleset_attr attr = {.handled_access_fs = handled};
    AUTO_CLOSE int ruleset = (int)syscall(SYS_landlock_create_ruleset, &attr, sizeof attr, 0);
    if (ruleset < 0)
        return fail_errno(error, "cannot make a Landlock rule set");
    for (size_t i = 0; i < count; i++)
        if (!add_rule(ruleset, handled, &rules[i], error))
            return false;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        return fail_errno(error, "cannot enter Landlock");
    return true;
}
