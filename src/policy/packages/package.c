#include "policy/packages/package.h"

#include "policy/packages/lockfile/cut.h"

const char *ecosystem_name(Ecosystem ecosystem)
{
    static const char *const names[] = {"npm", "cargo", "pypi", "go"};
    return names[ecosystem];
}

static bool is_name(Ecosystem ecosystem, Span name)
{
    Span scope;
    switch (ecosystem) {
    case ECOSYSTEM_NPM:
        if (cut_prefix(&name, "@") &&
            !(span_take(&name, '/', &scope) && cut_is_word(scope, "-_.~")))
            return false;
        return cut_is_word(name, "-_.~") && !span_is(name, "-");
    case ECOSYSTEM_CARGO:
        return cut_is_word(name, "-_");
    case ECOSYSTEM_PYPI:
        return cut_is_word(name, "-_.");
    default:
        return cut_is_word(name, "-_.~/");
    }
}

static bool is_version(Ecosystem ecosystem, Span version)
{
    if (ecosystem == ECOSYSTEM_GO) {
        cut_suffix(&version, "/go.mod");
        if (!cut_prefix(&version, "v"))
            return false;
    }
    return cut_is_word(version, ecosystem == ECOSYSTEM_PYPI ? "-+._!" : "-+.") &&
           g_ascii_isdigit(version.data[0]);
}

/* PEP 503 */
static void normalise_pypi_name(char *name)
{
    char *out = name;
    for (const char *in = name; *in; in++)
        if (g_ascii_isalnum(*in))
            *out++ = g_ascii_tolower(*in);
        else if (out == name || out[-1] != '-')
            *out++ = '-';
    *out = '\0';
}

/* The spellings of PEP 440 that people use: "==1.0" takes 1.0.0, "==2024.01" takes 2024.1, and
 * "==1.0-RC1" takes 1.0rc1. The result is never longer. */
static void normalise_pypi_version(char *version)
{
    char *out = version;
    const char *in = version;
    for (char *significant = NULL;; in++) {
        while (in[0] == '0' && g_ascii_isdigit(in[1]))
            in++;
        bool zero = *in == '0';
        while (g_ascii_isdigit(*in))
            *out++ = *in++;
        if (!zero || !significant)
            significant = out;
        if (in[0] != '.' || !g_ascii_isdigit(in[1])) {
            out = significant;
            break;
        }
        *out++ = '.';
    }
    for (; *in; in++)
        if (!strchr("-_.", *in) || (g_ascii_isdigit(out[-1]) && g_ascii_isdigit(in[1])))
            *out++ = g_ascii_tolower(*in);
    *out = '\0';
}

bool package_set(Package *package, Ecosystem ecosystem, Span name, Span version)
{
    if (name.len > PACKAGE_NAME_MAX || version.len > PACKAGE_VERSION_MAX ||
        !is_name(ecosystem, name) || (version.len > 0 && !is_version(ecosystem, version)))
        return false;
    package->ecosystem = ecosystem;
    *(char *)mempcpy(package->name, name.data, name.len) = '\0';
    *(char *)mempcpy(package->version, version.len ? version.data : "", version.len) = '\0';
    if (ecosystem == ECOSYSTEM_CARGO)
        for (char *at = package->name; *at; at++)
            *at = g_ascii_tolower(*at);
    if (ecosystem == ECOSYSTEM_PYPI)
        normalise_pypi_name(package->name);
    if (ecosystem == ECOSYSTEM_PYPI && version.len > 0)
        normalise_pypi_version(package->version);
    return true;
}
