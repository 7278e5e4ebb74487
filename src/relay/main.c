/* postern-relay: the worker's end of one preview tunnel (frame.h). It passes each request to the
 * web application inside a thread, and parses the untrusted response, so that neither the worker
 * nor the server parses HTTP that a run wrote.
 *
 * Its stdin is the tunnel. Its stdout is a session of sandbox/init/exec_service.h, through which
 * it asks for connections to the application's ports. A seccomp filter keeps it from opening
 * anything itself. */
#include "base/fd.h"
#include "base/pump.h"
#include "http/h1.h"
#include "relay/frame.h"
#include "sandbox/confine/filter.h"
#include "sandbox/confine/rlimit.h"
#include "sandbox/init/exec_service.h"
#include "sandbox/init/socket_service.h"

#include <poll.h>
#include <sys/socket.h>

enum {
    TUNNEL = STDIN_FILENO,
    SESSION = STDOUT_FILENO,
    READ_BYTES = 64 * 1024,
    MEMORY_BYTES = 256 << 20,
};

extern const struct sock_fprog relay_filter;

typedef struct {
    H1Parser parser;
    HttpHead head;
    bool answers_head;
    bool has_head;
    GString *out; /* frames */
} Answer;

/* Exits unless `condition` holds. It uses _exit(), since the filter forbids what exit handlers
 * do. */
static void need(bool condition)
{
    if (!condition)
        _exit(0);
}

static ssize_t read_more(int fd, GString *in)
{
    size_t had = in->len;
    ssize_t len =
        recv(fd, g_string_set_size(in, had + READ_BYTES)->str + had, READ_BYTES, MSG_DONTWAIT);
    g_string_truncate(in, had + (size_t)MAX(len, 0));
    return len;
}

/* Reads one request from the tunnel. Returns a connection to the port that it is for, or -1. */
static int take_request(GString *request, bool *is_head)
{
    g_autoptr(GString) in = g_string_new(NULL);
    for (;;) {
        struct pollfd events[] = {{TUNNEL, POLLIN}, {SESSION, POLLIN}};
        need(poll(events, 2, -1) > 0 && !events[1].revents && read_more(TUNNEL, in) > 0);
        Span rest = span_of_string(in), payload;
        FrameKind kind;
        while ((kind = frame_take(&rest, &payload)) == FRAME_DATA)
            need(g_string_append_len(request, payload.data, (gssize)payload.len)->len <=
                 FRAME_REQUEST_BYTES_MAX);
        if (kind != FRAME_NONE) {
            int fd = -1;
            need(kind == FRAME_ASK && payload.len == 3 && send(SESSION, payload.data, 2, 0) == 2 &&
                 socket_service_receive(SESSION, &(char){0}, &fd));
            *is_head = payload.data[2];
            return fd;
        }
        g_string_erase(in, 0, (gssize)(in->len - rest.len));
    }
}

static FrameKind conclude(Answer *answer, const char *problem)
{
    frame_add(answer->out, problem ? FRAME_FAILED : FRAME_END, span_of(problem ?: ""));
    return FRAME_END;
}

static bool add_head(Answer *answer)
{
    const HttpHead *head = &answer->head;
    g_autoptr(GString) lines = g_string_new(NULL);
    g_string_printf(lines, "%u\n%jd\n", head->status, (intmax_t)head->length);
    for (guint i = 0; i < head->fields->len; i++) {
        const HttpField *field = http_field(head, i);
        g_string_append_printf(lines, "%.*s\n%.*s\n", (int)field->name.len, field->name.data,
                               (int)field->value.len, field->value.data);
    }
    if (lines->len <= FRAME_BYTES_MAX)
        frame_add(answer->out, FRAME_HEAD, span_of_string(lines));
    return answer->has_head = lines->len <= FRAME_BYTES_MAX;
}

/* Turns response bytes into frames. Returns FRAME_END once the response is over, FRAME_HEAD
 * after a 101, and otherwise FRAME_NONE. */
static FrameKind translate(Answer *answer, Span *in)
{
    for (;;) {
        Span data = {""};
        http_head_reset(&answer->head);
        H1Event event = answer->has_head ? h1_take_body(&answer->parser, in, &data, &answer->head)
                                         : h1_take_response(&answer->parser, in,
                                                            answer->answers_head, &answer->head);
        unsigned status = answer->head.status;
        if (event == H1_NEED_MORE)
            return FRAME_NONE;
        if (event == H1_INVALID || event == H1_END)
            return conclude(answer, event == H1_END ? NULL : answer->parser.problem);
        if (event == H1_DATA)
            frame_add(answer->out, FRAME_DATA, data);
        else if (status / 100 == 1 && status != 101)
            continue;
        else if (!add_head(answer))
            return conclude(answer, "the response's headers are too large");
        else if (status == 101)
            return FRAME_HEAD;
        else if (!answer->head.has_body)
            return conclude(answer, NULL);
    }
}

/* An application may answer before it has read the request, or while it does. */
static void exchange(int application, Span request, Answer *answer)
{
    g_autoptr(GString) in = g_string_new(NULL);
    bool was_reset = false;
    for (FrameKind end = FRAME_NONE; !end;) {
        struct pollfd events[] = {{TUNNEL, POLLRDHUP},
                                  {application, request.len ? POLLIN | POLLOUT : POLLIN}};
        need(poll(events, 2, -1) > 0 && !events[0].revents);
        ssize_t len =
            request.len ? send(application, request.data, request.len, MSG_DONTWAIT | MSG_NOSIGNAL)
                        : 0;
        was_reset |= len < 0 && fd_write_took_reset(errno);
        request = span_skip(request, len >= 0 ? (size_t)len : errno == EAGAIN ? 0 : request.len);
        if ((len = read_more(application, in)) < 0 && errno == EAGAIN)
            continue;
        Span rest = span_of_string(in);
        bool may_end =
            len == 0 && !was_reset && answer->has_head && answer->parser.place == H1_AT_OPEN_BODY;
        end = len > 0
                  ? translate(answer, &rest)
                  : conclude(answer,
                             may_end ? NULL
                                     : "the application hung up before it finished its response");
        need(fd_write_all(TUNNEL, span_of_string(answer->out), NULL));
        g_string_truncate(answer->out, 0);
        if (end == FRAME_HEAD)
            pump_run((PumpEnd){application, rest}, (PumpEnd){TUNNEL}, NULL);
        need(end != FRAME_HEAD);
        g_string_erase(in, 0, (gssize)(in->len - rest.len));
    }
}

int main(void)
{
    if (!socket_service_send(SESSION, EXEC_PORTS, -1)) {
        (void)fputs(
            "postern-relay is an internal helper that a worker starts; it is not run by hand\n",
            stderr);
        return 2;
    }
    need(rlimit_cap(RLIMIT_CORE, 0, NULL) &&
#ifndef POSTERN_SANITIZED /* the sanitizers reserve terabytes */
         rlimit_cap(RLIMIT_DATA, MEMORY_BYTES, NULL) &&
#endif
         filter_load(&relay_filter, NULL));
    for (;;) {
        g_autoptr(GString) request = g_string_new(NULL), out = g_string_new(NULL);
        Answer answer = {.out = out};
        http_head_init(&answer.head);
        AUTO_CLOSE int application = take_request(request, &answer.answers_head);
        if (application >= 0)
            exchange(application, span_of_string(request), &answer);
        else
            conclude(&answer, "nothing listens on that port; start the application in the thread");
        need(fd_write_all(TUNNEL, span_of_string(out), NULL));
        http_head_clear(&answer.head);
    }
}
