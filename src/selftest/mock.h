/* The DNS, HTTP and HTTPS servers that the selftest's probes try to reach. Each logs a line for
 * whatever reaches it, which is how the selftest learns that a probe got through. canaries.c owns
 * the sockets, and calls these functions when one is ready. */
#pragma once

#include "base/git.h"

typedef struct Mock Mock;

/* Makes a certificate authority in `ca_dir`. Pushes will go to the bare repository `remote`.
 * `heard` is the log, and is borrowed. */
Mock *mock_new(const char *ca_dir, const char *remote, GString *heard, GError **error);
void mock_free(Mock *mock);

/* Accepts one connection and answers one HTTP request. A git push is carried out; any other request
 * gets its own headers echoed as the body. Over TLS, the certificate is valid for whichever name
 * was asked for, except impostor.test. */
void mock_serve_http(Mock *mock, int listener, bool tls);

/* Answers one DNS query on the UDP socket `fd`. Every name has the IPv4 address 127.0.0.1. */
void mock_serve_dns(Mock *mock, int fd);

/* Appends `bytes` to the log as one line, with a space for each byte that is not printable. */
void mock_note(Mock *mock, Span bytes);
