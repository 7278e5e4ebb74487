#include "server/http/route.h"

#include "base/yaml.h"

enum {
    BODY_BYTES_MAX = 1 << 20 /* unless the operation has "x-bytes" */
};

extern const char data_openapi[];

static Handler find_handler(const NamedHandler *const *lists, const char *name)
{
    for (; *lists; lists++)
        for (const NamedHandler *each = *lists; each->name; each++)
            if (g_strcmp0(each->name, name) == 0)
                return each->handler;
    return NULL;
}

static void route_clear(void *data)
{
    Route *route = data;
    g_free(route->method);
    g_strfreev(route->segments);
}

static Route read_route(const char *path, const char *method, json_t *operation, Handler handler)
{
    json_t *schema = NULL;
    json_unpack(operation, "{s:{s:{s:{s:o}}}}", "requestBody", "content", "application/json",
                "schema", &schema);
    return (Route){g_ascii_strup(method, -1),
                   g_strsplit(path, "/", -1),
                   json_get_string(operation, "operationId"),
                   json_get_string(operation, "x-action"),
                   operation,
                   schema,
                   (size_t)json_get_integer(operation, "x-bytes") ?: BODY_BYTES_MAX,
                   (int)g_ascii_strtoll(json_object_iter_key(json_object_iter(
                                            json_object_get(operation, "responses"))),
                                        NULL, 10),
                   handler};
}

Router *router_new(const NamedHandler *const *lists, GError **error)
{
    g_autoptr(YamlNode) root = yaml_read("openapi.yaml", span_of(data_openapi), error);
    if (!root)
        return NULL;
    Router *router = g_new(Router, 1);
    *router = (Router){yaml_to_json(root), g_array_new(FALSE, FALSE, sizeof(Route))};
    g_array_set_clear_func(router->routes, route_clear);
    const char *path, *method;
    json_t *item, *operation;
    json_object_foreach (json_object_get(router->document, "paths"), path, item) {
        json_object_foreach (item, method, operation) {
            Handler handler = find_handler(lists, json_get_string(operation, "operationId"));
            if (!handler)
                continue;
            Route route = read_route(path, method, operation, handler);
            g_assert(route.action);
            g_array_append_val(router->routes, route);
        }
    }
    return router;
}

void router_free(Router *router)
{
    g_array_unref(router->routes);
    json_decref(router->document);
    g_free(router);
}
