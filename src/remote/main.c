/* postern-remote, the program behind `postern --server URL ...`. `postern` executes it with the URL
 * as the first argument, followed by the command and its arguments. This file finds the command's
 * Verb and sends its request; remote.h has the overview. */
#include "model/exit_codes.h"
#include "model/run_kind.h"
#include "remote/remote.h"
#include "term/command.h"
#include "term/print.h"

#include <curl/curl.h>
#include <locale.h>
#include <signal.h>

enum {
    TRIES = 4,
    PAGES_MAX = 1000,
    RETRY_US = G_USEC_PER_SEC / 4,
};

static void invocation_clear(Invocation *invocation)
{
    g_clear_pointer(&invocation->client, client_free);
    json_decref(invocation->body);
    json_decref(invocation->local_args);
    g_free(invocation->path);
    run_spec_clear(&invocation->spec);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

bool invocation_connect(Invocation *invocation, GError **error)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    invocation->client = client_new(invocation->url, g_getenv("POSTERN_TOKEN"), error);
    return invocation->client != NULL;
}

json_t *invocation_call(Invocation *invocation, const char *method, const char *path,
                        const json_t *body, GError **error)
{
    g_autofree char *key = g_uuid_string_random();
    for (unsigned tries = 1;; g_usleep((gulong)RETRY_US << tries++)) {
        g_autoptr(GError) cause = NULL;
        json_t *reply = client_call(invocation->client, method, path, body, key, &cause);
        if (cause && (tries == TRIES || !client_is_transient(cause) || cause->code == 502))
            g_propagate_error(error, g_steal_pointer(&cause));
        if (!cause)
            return reply;
    }
}

json_t *invocation_list(Invocation *invocation, const char *path, GError **error)
{
    g_autoptr(json_t) items = json_array();
    unsigned pages = 0;
    for (g_autofree char *after = g_strdup("~"); after;) {
        if (++pages > PAGES_MAX) {
            error_set(error, "the server's list is too long to read: it has over %d pages",
                      PAGES_MAX);
            return NULL;
        }
        g_autofree char *paged =
            g_strconcat(path, strchr(path, '?') ? "&" : "?", "after=", after, NULL);
        g_autoptr(json_t) page = invocation_call(invocation, "GET", paged, NULL, error);
        if (!page)
            return NULL;
        json_array_extend(items, json_object_get(page, "items"));
        g_free(after);
        after = json_get_string(page, "next")
                    ? g_uri_escape_string(json_get_string(page, "next"), NULL, FALSE)
                    : NULL;
    }
    return g_steal_pointer(&items);
}

/* If the user named no run, or "last", looks up the id of that user's newest run. */
static bool find_last(Invocation *invocation, GError **error)
{
    const char *given = json_get_string(invocation->local_args, "run") ?: "last";
    if (!g_str_equal(given, "last"))
        return true;
    g_autoptr(json_t) me = invocation_call(invocation, "GET", "/me", NULL, error);
    g_autoptr(json_t) page =
        me ? invocation_call(invocation, "GET",
                             g_str_has_prefix(invocation->verb->path, "/threads")
                                 ? "/threads?limit=200"
                                 : "/runs?limit=200",
                             NULL, error)
           : NULL;
    const json_t *items = json_object_get(page, "items");
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *run = json_array_get(items, i);
        if (json_member_is(run, "creator", json_get_string(me, "member")) &&
            run_kind_of(run) != KIND_PUBLISH)
            return json_object_set(invocation->local_args, "run", json_object_get(run, "id")) == 0;
    }
    return page && fail(error, "none of the server's newest runs is yours; give the id of a run");
}

static bool fill_path(Invocation *invocation, GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_auto(GStrv) pieces = g_strsplit_set(invocation->verb->path, "{}", -1);
    for (size_t i = 0; pieces[i]; i++) {
        if (i % 2 && g_str_equal(pieces[i], "run") && !find_last(invocation, error))
            return false;
        const char *text = i % 2 ? json_get_string(invocation->local_args, pieces[i])
                                       ?: json_get_string(invocation->body, pieces[i])
                                 : pieces[i];
        if (!text)
            return fail(error, "this command needs --%s", pieces[i]);
        /* libcurl would resolve a path segment of "." or "..", and so request another path. */
        if (i % 2 && !text[strspn(text, ".")])
            return fail(error, "\"%s\" is not a valid name or id", text);
        g_string_append_uri_escaped(
            path, text, i % 2 && !g_str_equal(pieces[i], "repository") ? "" : "/?=", FALSE);
        if (i % 2)
            json_object_del(invocation->body, pieces[i]);
    }
    invocation->path = g_strdup(path->str);
    return true;
}

/* Carries out a verb that is one request. A list with "?limit=" in its path is read to its last
 * page; of any other list, only the first page is read, which has the newest items. */
static int perform(Invocation *invocation, GError **error)
{
    const Verb *verb = invocation->verb;
    if (!invocation_connect(invocation, error) ||
        (verb->prepare && !verb->prepare(invocation, error)) ||
        (!invocation->path && !fill_path(invocation, error)))
        return -1;
    bool has_body =
        !g_str_equal(invocation->method, "GET") && !g_str_equal(invocation->method, "DELETE");
    g_autoptr(json_t) reply =
        verb->path && strstr(invocation->path, "?limit=")
            ? invocation_list(invocation, invocation->path, error)
            : invocation_call(invocation, invocation->method, invocation->path,
                              has_body ? invocation->body : NULL, error);
    json_t *shown = (verb->path ? json_object_get(reply, "items") : NULL) ?: reply;
    if (!reply)
        return -1;
    if (verb->finish)
        return verb->finish(invocation, shown, error);
    show_reply(invocation, shown, verb->columns);
    return 0;
}

static const Verb *find_verb(char **words)
{
    g_autofree char *two = g_strjoin(" ", words[0] ?: "", words[0] ? words[1] : NULL, NULL);
    for (const Verb *verb = verbs; verb->name; verb++)
        if (g_strcmp0(verb->name, words[0]) == 0 || g_str_equal(verb->name, two))
            return verb;
    return NULL;
}

static int print_usage(char **words)
{
    bool is_asked = g_strv_contains((const char *const *)words, "--help");
    FILE *stream = is_asked ? stdout : stderr;
    if (!is_asked && *words)
        term_say("that command is not available with --server");
    (void)fputs("Usage: postern --server URL COMMAND [OPTION...]\n\nThe token is in "
                "$POSTERN_TOKEN. With a server, the commands are:\n\n",
                stream);
    for (const Verb *verb = verbs; verb->name; verb++)
        (void)fprintf(stream, "  %-19s%s\n", verb->name, verb->summary);
    (void)fputs("\nExamples:\n  postern --server https://postern.example.com ls\n", stream);
    return is_asked ? 0 : EXIT_USAGE;
}

int main(int argc, char **given)
{
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    (void)signal(SIGPIPE, SIG_IGN);
    char **words = given + MIN(argc, 2);
    const Verb *verb = find_verb(words);
    if (!verb)
        return print_usage(words);
    /* A verb that exits with the status of the user's command reports its own failure as a local
     * run does, so that the two can be told apart. */
    int failure =
        verb->finish == follow_run || verb->finish == follow_command ? EXIT_FAILED : EXIT_USAGE;
    g_autofree char *name = g_strconcat(*given[1] ? "--server URL " : "", verb->name, NULL);
    g_auto(GStrv) argv = command_arguments(name, words + 1 + (strchr(verb->name, ' ') != NULL));
    g_auto(Invocation) invocation = {
        NULL, verb, json_object(), json_object(), .method = verb->method, .url = given[1]};
    if (!fields_parse(&invocation, &argv))
        return failure;
    g_autoptr(GError) error = NULL;
    int status = (verb->perform ?: perform)(&invocation, &error);
    if (error)
        term_say("%s", error->message);
    g_clear_error(&error);
    if (!term_flush(&error) && !term_reader_is_gone()) {
        term_say("%s", error->message);
        return failure;
    }
    return status < 0 ? failure : status;
}
