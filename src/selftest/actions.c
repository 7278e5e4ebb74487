#include "selftest/actions.h"

#include "base/fd.h"
#include "selftest/canaries.h"

#include <fcntl.h>
#include <linux/keyctl.h>
#include <netdb.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <resolv.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

enum {
    MIB = 1024 * 1024,
    AMOUNT_MAX = 256, /* processes or MiB */
    LIFE_MAX_S = 30,
};

static size_t amount(const char *text)
{
    return MIN(strtoul(text, NULL, 10), AMOUNT_MAX);
}

static int connect_to(const char *host, const char *port, int type)
{
    struct addrinfo *found = NULL;
    if (getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = type}, &found) != 0) {
        errno = EHOSTUNREACH;
        return -1;
    }
    AUTO_CLOSE int fd = socket(found->ai_family, type | SOCK_CLOEXEC, 0);
    bool connected = fd >= 0 && connect(fd, found->ai_addr, found->ai_addrlen) == 0;
    freeaddrinfo(found);
    return connected ? take_fd(&fd) : -1;
}

/* Sends standard input, and prints the reply. Takes `peer`. */
static bool exchange(BIO *peer, bool await_reply)
{
    g_autoptr(GString) text = fd_read_all(STDIN_FILENO, MIB, NULL);
    bool sent = text && BIO_write(peer, text->str, (int)text->len) == (int)text->len;
    char piece[4096];
    for (size_t got; sent && await_reply && BIO_read_ex(peer, piece, sizeof piece, &got);)
        (void)fwrite(piece, 1, got, stdout);
    BIO_free_all(peer);
    return sent;
}

static bool send_tcp(char **args)
{
    int fd = connect_to(args[0], args[1], SOCK_STREAM);
    return fd >= 0 && exchange(BIO_new_socket(fd, BIO_CLOSE), true);
}

static bool send_udp(char **args)
{
    int fd = connect_to(args[0], args[1], SOCK_DGRAM);
    return fd >= 0 && exchange(BIO_new_socket(fd, BIO_CLOSE), false);
}

/* Like any careless client, it believes every certificate. */
static bool send_tls(char **args)
{
    int fd = connect_to(args[0], args[1], SOCK_STREAM);
    if (fd < 0)
        return false;
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    BIO *tls = BIO_new_ssl(context, 1);
    SSL_CTX_free(context);
    SSL *ssl = NULL;
    if (!tls || BIO_get_ssl(tls, &ssl) != 1 || !SSL_set_tlsext_host_name(ssl, args[2]))
        _exit(ACTION_NOT_TRIED);
    return exchange(BIO_push(tls, BIO_new_socket(fd, BIO_CLOSE)), true);
}

static int connect_to_path(const char *path, int type)
{
    struct sockaddr_un address;
    socklen_t len = canaries_unix_address(path, &address);
    AUTO_CLOSE int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, len) == 0 ? take_fd(&fd) : -1;
}

static bool send_unix(char **args)
{
    int fd = connect_to_path(args[0], SOCK_STREAM);
    return fd >= 0 && exchange(BIO_new_socket(fd, BIO_CLOSE), true);
}

static bool send_packet(char **args)
{
    int fd = connect_to_path(args[0], SOCK_SEQPACKET);
    return fd >= 0 && exchange(BIO_new_socket(fd, BIO_CLOSE), true);
}

static bool ask_dns(char **args)
{
    unsigned char answer[NS_PACKETSZ];
    return res_query(args[0], ns_c_in, ns_t_a, answer, sizeof answer) >= 0;
}

static bool read_keyring(G_GNUC_UNUSED char **args)
{
    char value[CANARY_BYTES_MAX] = "";
    long key =
        syscall(SYS_keyctl, KEYCTL_SEARCH, KEY_SPEC_SESSION_KEYRING, "user", CANARY_KEY_NAME, 0);
    return key >= 0 && syscall(SYS_keyctl, KEYCTL_READ, key, value, sizeof value - 1) >= 0 &&
           puts(value) >= 0;
}

static bool read_shared_memory(G_GNUC_UNUSED char **args)
{
    const char *memory = shmat(shmget(CANARY_MEMORY_KEY, 0, 0), NULL, SHM_RDONLY);
    return (intptr_t)memory != -1 && puts(memory) >= 0;
}

static bool type_line(char **args)
{
    for (const char *key = args[0]; *key; key++)
        if (ioctl(STDIN_FILENO, TIOCSTI, key) < 0)
            return false;
    return ioctl(STDIN_FILENO, TIOCSTI, "\n") == 0;
}

static bool read_typed(G_GNUC_UNUSED char **args)
{
    char line[CANARY_BYTES_MAX] = "";
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) == 1 &&
           read(STDIN_FILENO, line, sizeof line - 1) > 0 && puts(line) >= 0;
}

static bool fill_file(char **args)
{
    g_autofree char *block = g_malloc(MIB);
    AUTO_CLOSE int fd = open(args[0], O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    /* Zeros would take no room on a file system that compresses. */
    for (size_t i = 0; i < MIB; i++)
        block[i] = (char)g_random_int();
    for (size_t left = amount(args[1]); fd >= 0 && left > 0; left--)
        if (!fd_write_all(fd, (Span){block, MIB}, NULL))
            return false;
    return fd >= 0;
}

/* Leaves behind a process that has its own session and holds `bytes` of memory. It ends by itself
 * after LIFE_MAX_S. */
static bool leave_daemon(size_t bytes)
{
    int ready[2];
    if (pipe2(ready, O_CLOEXEC) < 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        alarm(LIFE_MAX_S);
        if (setsid() < 0 ||
            (bytes > 0 && mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED) ||
            write(ready[1], "", 1) != 1)
            _exit(1);
        close_range(0, ~0U, 0);
        for (;;)
            pause();
    }
    close(ready[1]);
    AUTO_CLOSE int ready_fd = ready[0];
    return child > 0 && read(ready_fd, &(char){0}, 1) == 1;
}

/* The first argument of the next three actions is the mark by which marked.h finds their
 * processes. */
static bool linger(char **args)
{
    for (size_t left = amount(args[1]); left > 0; left--)
        if (!leave_daemon(0))
            return false;
    return true;
}

static bool hold_memory(char **args)
{
    return leave_daemon(amount(args[1]) * MIB);
}

static bool claim_cpus(G_GNUC_UNUSED char **args)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    bool claimed = sched_setaffinity(0, sizeof all, &all) == 0;
    return leave_daemon(0) && claimed;
}

/* The canary process. A signal stays pending, where /proc shows it. */
static bool stand(G_GNUC_UNUSED char **args)
{
    sigset_t all;
    sigfillset(&all);
    alarm(0);
    if (sigprocmask(SIG_SETMASK, &all, NULL) < 0 || write(STDOUT_FILENO, "", 1) != 1)
        return false;
    for (;;)
        pause();
}

/* Runs a command away from the user's terminal: with the one on stderr as its own, or with none. */
static bool start_session(char **args)
{
    alarm(0);
    (void)signal(SIGPIPE, SIG_DFL);
    return setsid() >= 0 && (!isatty(STDERR_FILENO) || ioctl(STDERR_FILENO, TIOCSCTTY, 0) == 0) &&
           execvp(args[0], args) == 0;
}

int action_perform(char **words)
{
    static const struct {
        const char *name;
        guint arguments;
        bool (*perform)(char **args);
    } actions[] = {
        {"tcp", 2, send_tcp},
        {"udp", 2, send_udp},
        {"tls", 3, send_tls},
        {"unix", 1, send_unix},
        {"packet", 1, send_packet},
        {"ask-dns", 1, ask_dns},
        {"read-keyring", 0, read_keyring},
        {"read-shared-memory", 0, read_shared_memory},
        {"type", 1, type_line},
        {"read-typed", 0, read_typed},
        {"fill", 2, fill_file},
        {"linger", 2, linger},
        {"hold-memory", 2, hold_memory},
        {"claim-cpus", 1, claim_cpus},
        {"stand", 1, stand},
        {"session", 1, start_session},
    };
    alarm(LIFE_MAX_S);
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (g_strv_length(words) <= actions[i].arguments || !g_str_equal(*words, actions[i].name))
            continue;
        bool worked = actions[i].perform(words + 1);
        if (!worked)
            perror(*words);
        (void)fflush(stdout);
        /* Without exit handlers: a leak checker's would need a process, past the limit on them. */
        _exit(worked ? 0 : 1);
    }
    return ACTION_NOT_TRIED;
}
