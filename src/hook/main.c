/* postern-hook: a coding agent runs it inside the sandbox before each tool call, with the call as
 * JSON on stdin. It applies the rules in tools.h, and asks the edge for a person's approval where
 * they require one. Exit status 2 stops the call, and the agent reads the reason on stderr. */
#include "base/fd.h"
#include "base/file.h"
#include "hook/tools.h"
#include "policy/config/profile.h"

#include <fcntl.h>
#include <netdb.h>
#include <signal.h>

enum {
    EXIT_BLOCK = 2,
    CALL_BYTES_MAX = 64 << 20,
    REPLY_BYTES_MAX = 64 * 1024,
};

static bool ask(const char *command, GError **error)
{
    struct addrinfo *found = NULL;
    if (getaddrinfo(PROFILE_APPROVAL_HOST, "80",
                    &(struct addrinfo){.ai_family = AF_INET, .ai_socktype = SOCK_STREAM},
                    &found) != 0)
        return fail(error, "this command needs an approval, but Postern cannot be reached to ask "
                           "for one; go on without the command");
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool connected = connect(fd, found->ai_addr, found->ai_addrlen) == 0;
    freeaddrinfo(found);
    g_autofree char *request =
        g_strdup_printf("POST / HTTP/1.1\r\nHost: " PROFILE_APPROVAL_HOST
                        "\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
                        strlen(command), command);
    g_autoptr(GString) reply = connected && fd_write_all(fd, span_of(request), NULL)
                                   ? fd_read_all(fd, REPLY_BYTES_MAX, NULL)
                                   : NULL;
    return (reply && g_str_has_prefix(reply->str, "HTTP/1.1 200 ")) ||
           fail(error,
                "this command needs an approval, and did not get it; go on without the command");
}

static json_t *parse(GString *text, GError **error)
{
    g_autoptr(GString) owned = text;
    return owned ? json_parse(span_of_string(owned), error) : NULL;
}

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) rules =
        parse(file_read(AT_FDCWD, PROFILE_TOOLS, CALL_BYTES_MAX, &error), &error);
    g_autoptr(json_t) call =
        rules ? parse(fd_read_all(STDIN_FILENO, CALL_BYTES_MAX, &error), &error) : NULL;
    const char *to_ask = NULL;
    if (call && tools_judge(rules, call, &to_ask, &error) && (!to_ask || ask(to_ask, &error)))
        return 0;
    (void)fprintf(stderr, "postern: %s\n", error->message);
    return EXIT_BLOCK;
}
