/* What a repository of one file calls for, as text to compare. */
#pragma once

#include "policy/packages/registries.h"

typedef struct {
    char *allowed;  /* hosts, with spaces between */
    char *others;   /* the same, each with the paths of its git repositories in brackets */
    char *packages; /* with commas between */
    char *warnings;
} Derived;

static inline void derived_clear(Derived *derived)
{
    g_free(derived->allowed);
    g_free(derived->others);
    g_free(derived->packages);
    g_free(derived->warnings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Derived, derived_clear)

static inline char *allowed_hosts(const Egress *egress)
{
    GString *text = g_string_new(NULL);
    g_autoptr(json_t) json = egress_to_json(egress);
    json_t *rules = json_object_get(json, "allow");
    const char *last = "";
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const char *host = json_get_string(json_array_get(rules, i), "target");
        g_assert_true(json_is_true(json_object_get(json_array_get(rules, i), "read_only")));
        if (!g_str_equal(host, last))
            g_string_append_printf(text, "%s%s", i ? " " : "", host);
        last = host;
    }
    return g_string_free(text, FALSE);
}

static inline char *other_hosts(const GPtrArray *hosts)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < hosts->len; i++) {
        const RegistryHost *host = hosts->pdata[i];
        g_autoptr(Egress) trusted = egress_new();
        g_assert_true(egress_allow_reading(trusted, host->target, (const char *const *)host->routes,
                                           host->origin, NULL));
        g_string_append_printf(text, "%s%s", i ? " " : "", host->target);
        for (char **route = host->routes; route && *route; route++)
            if (g_str_has_suffix(*route, ".git/git-upload-pack"))
                g_string_append_printf(text, "[%.*s]",
                                       (int)(strlen(*route) - strlen("POST .git/git-upload-pack")),
                                       *route + strlen("POST "));
    }
    return g_string_free(text, FALSE);
}

static inline Derived derive(RegistriesMode mode, const char *path, Span contents)
{
    g_autoptr(Registries) registries = registries_new(mode);
    g_autoptr(Egress) egress = egress_new();
    /* A copy with nothing after it, so that the sanitizer sees a read past the end. */
    g_autofree char *exact = g_memdup2(contents.data, contents.len);
    registries_read(registries, path, (Span){exact, contents.len});
    g_assert_true(registries_apply(registries, egress, NULL));
    const GPtrArray *warnings = registries_warnings(registries);
    return (Derived){
        allowed_hosts(egress), other_hosts(registries_other_hosts(registries)),
        g_strdelimit(g_strchomp(g_strdup(locked_lines(egress_locked(egress)))), "\n", ','),
        g_strdup(warnings->len ? warnings->pdata[0] : "")};
}
