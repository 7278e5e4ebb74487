#include "edge/confine.h"

#include "edge/protocol.h"
#include "sandbox/confine/filter.h"
#include "sandbox/confine/landlock.h"

#include <linux/capability.h>
#include <openssl/x509.h>
#ifdef POSTERN_SANITIZED
#include <sanitizer/lsan_interface.h>
#endif
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

extern const struct sock_fprog edge_filter;

bool confine_memory(GError **error)
{
    return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 || fail_errno(error, "cannot forbid dumps");
}

static bool drop_capabilities(GError **error)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capset, &header, none) == 0 || fail_errno(error, "cannot drop capabilities");
}

static void allow_roots(GArray *rules, const char *path, GFileTest kind)
{
    if (g_file_test(path, kind))
        g_array_append_vals(rules, &(LandlockRule){path, LANDLOCK_READ}, 1);
}

bool confine_process(GError **error)
{
    const LandlockRule readable[] = {
        {X509_get_default_cert_dir(), LANDLOCK_READ},
        {X509_get_default_cert_file(), LANDLOCK_READ},
        /* Where the links in that directory lead. */
        {"/usr/share/ca-certificates", LANDLOCK_READ},
        {"/usr/local/share/ca-certificates", LANDLOCK_READ},
        {"/etc/ca-certificates", LANDLOCK_READ},
        {"/etc/pki/ca-trust", LANDLOCK_READ},
        {"/etc/hosts", LANDLOCK_READ},
#ifdef POSTERN_SANITIZED
        /* For the leak check, and for the names of functions in a report. */
        {"/proc", LANDLOCK_READ},
        {"/proc/self/exe", LANDLOCK_READ},
#endif
    };
    g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(LandlockRule));
    g_array_append_vals(rules, readable, G_N_ELEMENTS(readable));
    allow_roots(rules, g_getenv(EDGE_ROOTS_FILE) ?: "", G_FILE_TEST_IS_REGULAR);
    g_auto(GStrv) dirs = g_strsplit(g_getenv(EDGE_ROOTS_DIRS) ?: "", ":", -1);
    for (char **dir = dirs; *dir; dir++)
        allow_roots(rules, *dir, G_FILE_TEST_IS_DIR);
    return landlock_confine(&g_array_index(rules, LandlockRule, 0), rules->len, error) &&
           drop_capabilities(error) && filter_load(&edge_filter, error);
}

void confine_check_leaks(void)
{
#ifdef POSTERN_SANITIZED
    (void)__lsan_do_recoverable_leak_check();
#endif
}
