#include "sandbox/loopback.h"

#include "base/fd.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

/* By netlink, since gVisor has no ioctl for it. */
static bool add_prefix(int index)
{
    struct {
        struct nlmsghdr header;
        struct ifaddrmsg message;
        struct rtattr attribute;
        uint32_t address;
    } request = {{sizeof request, RTM_NEWADDR, NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE},
                 {.ifa_family = AF_INET, .ifa_prefixlen = 15, .ifa_index = (unsigned)index},
                 {RTA_LENGTH(sizeof request.address), IFA_LOCAL},
                 htonl(0xc6120001)};
    struct {
        struct nlmsghdr header;
        struct nlmsgerr result;
    } reply;
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0 || send(fd, &request, sizeof request, 0) < 0 ||
        recv(fd, &reply, sizeof reply, 0) != sizeof reply)
        return false;
    errno = -reply.result.error;
    return errno == 0;
}

bool loopback_up(GError **error)
{
    AUTO_CLOSE int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq state = {.ifr_name = "lo"}, up = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    /* On a loopback device, every address of the prefix becomes local. */
    if (control < 0 || ioctl(control, SIOCGIFFLAGS, &state) < 0 ||
        (!(state.ifr_flags & IFF_UP) && ioctl(control, SIOCSIFFLAGS, &up) < 0) ||
        ioctl(control, SIOCGIFINDEX, &state) < 0 || !add_prefix(state.ifr_ifindex))
        return fail_errno(error, "cannot set up the sandbox's loopback interface");
    return true;
}

static socklen_t address_of(const LoopbackPort *port, Address *address)
{
    if (!port->address) {
        address->v6 = (struct sockaddr_in6){AF_INET6, htons(port->port), 0, in6addr_loopback};
        return sizeof address->v6;
    }
    address->v4 = (struct sockaddr_in){AF_INET, htons(port->port), {htonl(port->address)}};
    return sizeof address->v4;
}

static int socket_for(const LoopbackPort *port)
{
    int type = port->datagram ? SOCK_DGRAM : SOCK_STREAM;
    return socket(port->address ? AF_INET : AF_INET6, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

bool loopback_listen(const LoopbackPort *port, int *fd, GError **error)
{
    Address address;
    socklen_t len = address_of(port, &address);
    AUTO_CLOSE int made = socket_for(port);
    /* The option lets a port be published again while an earlier run's connections time out. */
    bool done = made >= 0 &&
                (port->datagram ||
                 setsockopt(made, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0) &&
                bind(made, &address.any, len) == 0 &&
                (port->datagram || listen(made, SOMAXCONN) == 0);
    *fd = done ? take_fd(&made) : -1;
    return done || (!port->address && (errno == EAFNOSUPPORT || errno == EADDRNOTAVAIL)) ||
           fail_errno(error, "cannot open port %u for the edge", port->port);
}

int loopback_connect(const LoopbackPort *port)
{
    Address address;
    socklen_t len = address_of(port, &address);
    AUTO_CLOSE int fd = socket_for(port);
    return fd >= 0 && (connect(fd, &address.any, len) == 0 || errno == EINPROGRESS) ? take_fd(&fd)
                                                                                    : -1;
}
