#include "edge/back/parent.h"

void parent_write_request(GString *out, const Host *host, uint16_t port, const Secret *login)
{
    g_string_append_printf(out, "CONNECT %s:%u HTTP/1.1\r\nHost: %s:%u\r\n", host->text, port,
                           host->text, port);
    if (login) {
        Span plain = secret_reveal(login);
        g_autofree char *encoded = g_base64_encode((const guchar *)plain.data, plain.len);
        g_string_append_printf(out, "Proxy-Authorization: Basic %s\r\n", encoded);
    }
    g_string_append(out, "\r\n");
}

H1Event parent_take_answer(const ParentProxy *parent, H1Parser *parser, Span *in, Refusal *refusal)
{
    g_auto(HttpHead) head;
    http_head_init(&head);
    H1Event event;
    /* Like the answer to HEAD, a 2xx has no body whatever its fields say. */
    while ((event = h1_take_response(parser, in, true, &head)) == H1_HEAD && head.status < 200)
        continue;
    if (event == H1_NEED_MORE || (event == H1_HEAD && head.status < 300))
        return event;
    if (event != H1_HEAD)
        refuse(refusal, REFUSAL_PARENT_PROXY, "the proxy in $%s did not answer in HTTP: %s",
               parent->variable, parser->problem);
    else if (head.status == 407)
        refuse(refusal, REFUSAL_PARENT_PROXY,
               "the proxy in $%s %s (407); write it as http://USER:PASSWORD@HOST:PORT, for Basic "
               "authentication",
               parent->variable, parent->login ? "did not accept the login" : "wants a login");
    else
        refuse(refusal, head.status < 500 ? REFUSAL_PARENT_PROXY : REFUSAL_UPSTREAM_FAILED,
               "the proxy in $%s answered CONNECT with %u", parent->variable, head.status);
    return H1_INVALID;
}
