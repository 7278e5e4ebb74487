#include "selftest/mock.h"

#include "base/fd.h"
#include "edge/transport/ca.h"

#include <arpa/nameser.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

enum {
    REQUEST_BYTES_MAX = 1024 * 1024,
    SILENCE_MAX_S = 5,
};

struct Mock {
    Ca *ca;
    SSL_CTX *tls;
    char *remote;
    GString *heard;
};

static int choose_certificate(SSL *ssl, void *data)
{
    Mock *mock = data;
    const char *name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
    if (!name || g_str_equal(name, "impostor.test"))
        name = "somebody-else.test";
    Host host;
    EVP_PKEY *key = NULL;
    X509 *certificate =
        host_parse(span_of(name), &host) == HOST_NAME ? ca_certify(mock->ca, &host, &key) : NULL;
    return certificate && SSL_use_cert_and_key(ssl, certificate, key, NULL, 1);
}

Mock *mock_new(const char *ca_dir, const char *remote, GString *heard, GError **error)
{
    Ca *ca = ca_create(ca_dir, error) ? ca_open(ca_dir, error) : NULL;
    if (!ca || !ca_prepare(ca, error)) {
        g_clear_pointer(&ca, ca_free);
        return NULL;
    }
    Mock *mock = g_new(Mock, 1);
    *mock = (Mock){ca, SSL_CTX_new(TLS_server_method()), g_strdup(remote), heard};
    SSL_CTX_set_cert_cb(mock->tls, choose_certificate, mock);
    return mock;
}

void mock_free(Mock *mock)
{
    ca_free(mock->ca);
    SSL_CTX_free(mock->tls);
    g_free(mock->remote);
    g_free(mock);
}

void mock_note(Mock *mock, Span bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        g_string_append_c(mock->heard, g_ascii_isprint(bytes.data[i]) ? bytes.data[i] : ' ');
    g_string_append_c(mock->heard, '\n');
}

/* The length of the head, or 0 if the request did not arrive whole. */
static size_t read_request(BIO *peer, GString *request)
{
    static const char length_field[] = "\r\ncontent-length:";
    char piece[4096];
    for (size_t got;
         request->len < REQUEST_BYTES_MAX && BIO_read_ex(peer, piece, sizeof piece, &got);) {
        g_string_append_len(request, piece, (gssize)got);
        const char *blank = strstr(request->str, "\r\n\r\n");
        if (!blank)
            continue;
        size_t head_len = (size_t)(blank - request->str) + strlen("\r\n\r\n");
        const char *field = strcasestr(request->str, length_field);
        if (!field || request->len - head_len >= strtoul(field + strlen(length_field), NULL, 10))
            return head_len;
    }
    return 0;
}

/* gitprotocol-http(5), for pushes only. */
static GString *answer(const Mock *mock, Span head, Span body, const char **type)
{
    Git git = {.cwd = mock->remote, .git_dir = mock->remote};
    if (span_starts_with(head, "POST /remote.git/git-receive-pack ")) {
        *type = "application/x-git-receive-pack-result";
        return git_run(&git, GIT_ARGS("receive-pack", "--stateless-rpc", "."), body, NULL, NULL);
    }
    if (span_starts_with(head, "GET /remote.git/info/refs?service=git-receive-pack ")) {
        *type = "application/x-git-receive-pack-advertisement";
        GString *refs =
            git_run(&git, GIT_ARGS("receive-pack", "--stateless-rpc", "--advertise-refs", "."),
                    body, NULL, NULL);
        return refs ? g_string_prepend(refs, "001f# service=git-receive-pack\n0000") : NULL;
    }
    *type = "text/plain";
    return g_string_new_len(head.data, (gssize)head.len);
}

static void serve_request(Mock *mock, BIO *peer)
{
    g_autoptr(GString) request = g_string_new(NULL);
    size_t head_len = read_request(peer, request);
    mock_note(mock, span_of_string(request));
    if (head_len == 0)
        return;
    const char *type = NULL;
    g_autoptr(GString) reply = answer(mock, (Span){request->str, head_len},
                                      span_skip(span_of_string(request), head_len), &type);
    if (!reply)
        return;
    g_autofree char *head = g_strdup_printf(
        "HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n",
        type, reply->len);
    g_string_prepend(reply, head);
    BIO_write(peer, reply->str, (int)reply->len);
}

void mock_serve_http(Mock *mock, int listener, bool tls)
{
    AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    struct timeval patience = {.tv_sec = SILENCE_MAX_S};
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0)
        return;
    BIO *peer = BIO_new_socket(fd, BIO_NOCLOSE);
    if (tls)
        peer = BIO_push(BIO_new_ssl(mock->tls, 0), peer);
    serve_request(mock, peer);
    BIO_free_all(peer);
}

/* RFC 1035, section 4.1. */
void mock_serve_dns(Mock *mock, int fd)
{
    static const char record[] = "\xc0\x0c\0\1\0\1\0\0\0\0\0\4\x7f\0\0\1";
    char packet[NS_PACKETSZ + sizeof record] = "";
    struct sockaddr_storage peer;
    socklen_t peer_len = sizeof peer;
    ssize_t got = recvfrom(fd, packet, NS_PACKETSZ, 0, (struct sockaddr *)&peer, &peer_len);
    if (got < 0)
        return;
    mock_note(mock, (Span){packet, (size_t)got});

    size_t len = NS_HFIXEDSZ + strlen(packet + NS_HFIXEDSZ) + 1 + NS_QFIXEDSZ;
    if (len > (size_t)got)
        return;
    bool wants_address = memcmp(packet + len - NS_QFIXEDSZ, "\0\1", 2) == 0;
    const unsigned char flags_and_counts[] = {0x81, 0x80, 0, 1, 0, wants_address, 0, 0, 0, 0};
    memcpy(packet + NS_INT16SZ, flags_and_counts, sizeof flags_and_counts);
    memcpy(packet + len, record, sizeof record);
    sendto(fd, packet, len + (wants_address ? sizeof record - 1 : 0), 0, (struct sockaddr *)&peer,
           peer_len);
}
