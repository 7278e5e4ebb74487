#include "run/inside/ca_trust.h"

#include "base/file.h"
#include "base/tree.h"
#include "edge/protocol.h"
#include "run/inside/java_keystore.h"
#include "sandbox/mounts/own_root.h"

#include <fcntl.h>

#define BUNDLE "/etc/ssl/certs/ca-certificates.crt"
#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"

enum {
    PEM_LINE = 64
};

static const char *const variables[] = {
    "SSL_CERT_FILE",  "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",      "CARGO_HTTP_CAINFO",
    "PIP_CERT",       "AWS_CA_BUNDLE",       "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "DENO_CERT",
};

/* Where Debian, Fedora, openSUSE and Alpine keep their root certificates. */
static const char *const bundles[] = {BUNDLE, "/etc/pki/tls/certs/ca-bundle.crt",
                                      "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

/* Takes the certificates and nothing else, since a PEM file may hold a private key too. */
static void add_certificates(GPtrArray *certificates, const char *pem)
{
    for (const char *end; (pem = strstr(pem, BEGIN)) && (end = strstr(pem + strlen(BEGIN), END));
         pem = end) {
        g_autofree char *text = g_strndup(pem + strlen(BEGIN), (size_t)(end - pem) - strlen(BEGIN));
        gsize len = 0;
        guchar *der = strchr(text, '-') ? NULL : g_base64_decode(text, &len);
        if (der)
            g_ptr_array_add(certificates, g_bytes_new_take(der, len));
    }
}

static bool add_file(GPtrArray *certificates, const char *path, GError **error)
{
    g_autoptr(GString) pem = file_read(AT_FDCWD, path, EDGE_PEM_BYTES_MAX, error);
    if (pem)
        add_certificates(certificates, pem->str);
    return pem != NULL;
}

/* Through a tunnel, a program sees the server's own certificate, and so needs the usual roots. */
static bool add_host_roots(GPtrArray *certificates, const Policy *policy, GError **error)
{
    if (!egress_has_remote_tunnel(policy->egress))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(bundles) && !add_file(certificates, bundles[i], NULL); i++)
        continue;
    if (g_getenv("SSL_CERT_FILE") && !g_str_equal(g_getenv("SSL_CERT_FILE"), BUNDLE))
        add_file(certificates, g_getenv("SSL_CERT_FILE"), NULL);
    g_auto(GStrv) paths = config_texts(policy->config, KEY_UPSTREAM_CAS);
    for (char **path = paths; *path; path++)
        if (!add_file(certificates, *path, error))
            return fail_prefix(error, "upstream CA: ");
    return true;
}

static char *encode(GBytes *der)
{
    return g_base64_encode(g_bytes_get_data(der, NULL), g_bytes_get_size(der));
}

static void plan_bundle(MountPlan *plan, const GPtrArray *certificates)
{
    g_autoptr(GString) pem = g_string_new(NULL);
    for (guint i = 0; i < certificates->len; i++) {
        g_autofree char *text = encode(certificates->pdata[i]);
        g_string_append(pem, BEGIN "\n");
        for (size_t at = 0, len = strlen(text); at < len; at += PEM_LINE)
            g_string_append_c(g_string_append_len(pem, text + at, (gssize)MIN(PEM_LINE, len - at)),
                              '\n');
        g_string_append(pem, END "\n");
    }
    mount_plan_add(plan, MOUNT_FILE, BUNDLE, pem->str);
    mount_plan_add(plan, MOUNT_SYMLINK, "/etc/ssl/cert.pem", BUNDLE);
    mount_plan_add(plan, MOUNT_SYMLINK, "/etc/pki/tls/certs/ca-bundle.crt", BUNDLE);
}

/* Chromium has the public roots built in, and takes others from the policy CACertificates. */
static void plan_chromium(MountPlan *plan, const GPtrArray *certificates)
{
    json_t *list = json_array();
    for (guint i = 0; i < certificates->len; i++) {
        g_autofree char *text = encode(certificates->pdata[i]);
        json_array_append_new(list, json_string(text));
    }
    g_autoptr(json_t) policy = json_pack("{s:o}", "CACertificates", list);
    g_autofree char *text = json_print(policy, false);
    mount_plan_add(plan, MOUNT_FILE, "/etc/chromium/policies/managed/postern.json", text);
    mount_plan_add(plan, MOUNT_SYMLINK, "/etc/opt/chrome", "/etc/chromium");
    mount_plan_add(plan, MOUNT_SYMLINK, "/etc/opt/chrome_for_testing", "/etc/chromium");
}

/* Mounts the keystore over the JDK's own. Naming it in JAVA_TOOL_OPTIONS would make the JVM print a
 * notice on every start. */
static void plan_jdk(MountPlan *plan, const char *home, GBytes *keystore)
{
    static const char *const places[] = {"lib/security", "jre/lib/security"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(home, places[i], "cacerts", NULL);
        g_autofree char *real = access(path, F_OK) == 0 ? mount_plan_follow(plan, path) : NULL;
        if (!real)
            continue;
        const Mount *cover = mount_plan_cover(plan, real);
        if (!cover || cover->kind == MOUNT_READ_ONLY)
            mount_plan_add_bytes(plan, real, keystore);
        return;
    }
}

static void plan_java(MountPlan *plan, const GPtrArray *certificates, char **env)
{
    g_autoptr(GBytes) keystore = java_keystore_make(certificates);
    g_autoptr(DIR) system = tree_open(AT_FDCWD, "/usr/lib/jvm/.");
    for (struct dirent *entry; system && (entry = tree_next(system));) {
        g_autofree char *home = g_build_filename("/usr/lib/jvm", entry->d_name, NULL);
        if (entry->d_type != DT_LNK && entry->d_type != DT_REG)
            plan_jdk(plan, home, keystore);
    }
    if (g_environ_getenv(env, "JAVA_HOME"))
        plan_jdk(plan, g_environ_getenv(env, "JAVA_HOME"), keystore);
    g_autofree char *java = g_find_program_in_path("java");
    g_autofree char *real = java ? realpath(java, NULL) : NULL;
    g_autofree char *home = real ? g_canonicalize_filename("../..", real) : NULL;
    if (home && !path_is_within(home, "/usr/lib/jvm"))
        plan_jdk(plan, home, keystore);
}

/* For a run with its own root file system, in `dir`. A distribution's JDK links to one of the two
 * paths in /etc. */
static void plan_java_of_root(MountPlan *plan, const GPtrArray *certificates, const char *dir,
                              char **env)
{
    const char *home = g_environ_getenv(env, "JAVA_HOME") ?: "/";
    g_autofree char *newer = g_build_filename(home, "lib/security/cacerts", NULL);
    g_autofree char *older = g_build_filename(home, "jre/lib/security/cacerts", NULL);
    const char *paths[] = {"/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts", newer, older};
    g_autoptr(GBytes) keystore = java_keystore_make(certificates);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *real = own_root_resolve(dir, paths[i]);
        if (real && g_str_has_suffix(real, "/cacerts") && !mount_plan_cover(plan, real))
            mount_plan_add_bytes(plan, real, keystore);
    }
}

bool ca_trust_plan(const Policy *policy, const char *ca_pem, MountPlan *plan, char ***env,
                   GError **error)
{
    g_autoptr(GPtrArray) certificates =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    add_certificates(certificates, ca_pem);
    if (!add_host_roots(certificates, policy, error))
        return false;
    plan_bundle(plan, certificates);
    plan_chromium(plan, certificates);
    if (policy->root.dir)
        plan_java_of_root(plan, certificates, policy->root.dir, *env);
    else
        plan_java(plan, certificates, *env);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        *env = g_environ_setenv(*env, variables[i], BUNDLE, TRUE);
    return true;
}
