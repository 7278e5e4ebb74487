#include "policy/egress/address.h"

#include <arpa/inet.h>
#include <glib.h>

typedef struct {
    uint8_t prefix[16];
    unsigned bits;
    AddressClass class;
    unsigned v4_at; /* if not 0, the offset of the IPv4 address that decides */
} Range;

/* From IANA's special-purpose address registries (RFC 6890). The first match holds, and the last
 * row of each table matches everything. */
static const Range v4_ranges[] = {
    {{0}, 8, ADDRESS_RESERVED},
    {{10}, 8, ADDRESS_PRIVATE},
    {{100, 64}, 10, ADDRESS_PRIVATE},
    {{127}, 8, ADDRESS_LOOPBACK},
    {{168, 63, 129, 16}, 32, ADDRESS_LINK_LOCAL}, /* Azure's platform endpoint */
    {{169, 254}, 16, ADDRESS_LINK_LOCAL},
    {{172, 16}, 12, ADDRESS_PRIVATE},
    {{192, 0, 0}, 24, ADDRESS_RESERVED},
    {{192, 0, 2}, 24, ADDRESS_RESERVED},
    {{192, 88, 99}, 24, ADDRESS_RESERVED},
    {{192, 168}, 16, ADDRESS_PRIVATE},
    {{198, 18}, 15, ADDRESS_RESERVED},
    {{198, 51, 100}, 24, ADDRESS_RESERVED},
    {{203, 0, 113}, 24, ADDRESS_RESERVED},
    {{224}, 3, ADDRESS_RESERVED},
    {{0}, 0, ADDRESS_PUBLIC},
};

static const Range v6_ranges[] = {
    {{[15] = 1}, 128, ADDRESS_LOOPBACK},
    {{[10] = 0xff, 0xff}, 96, .v4_at = 12},      /* mapped */
    {{0x00, 0x64, 0xff, 0x9b}, 96, .v4_at = 12}, /* NAT64 */
    {{0x20, 0x02}, 16, .v4_at = 2},              /* 6to4 */
    {{0x20, 0x01, 0x00}, 23, ADDRESS_RESERVED},  /* with Teredo */
    {{0x20, 0x01, 0x0d, 0xb8}, 32, ADDRESS_RESERVED},
    {{0x3f, 0xff, 0x00}, 20, ADDRESS_RESERVED},
    {{0x20}, 3, ADDRESS_PUBLIC},
    {{0xfc}, 7, ADDRESS_PRIVATE},
    {{0xfe, 0x80}, 10, ADDRESS_LINK_LOCAL},
    {{0}, 0, ADDRESS_RESERVED},
};

static const Range *find_range(const Range *range, const uint8_t *bytes)
{
    for (;; range++) {
        unsigned whole = range->bits / 8;
        unsigned part = range->bits % 8;
        if (memcmp(bytes, range->prefix, whole) == 0 &&
            (part == 0 || (bytes[whole] ^ range->prefix[whole]) >> (8 - part) == 0))
            return range;
    }
}

AddressClass address_class(const Address *address)
{
    if (address->any.sa_family == AF_INET)
        return find_range(v4_ranges, (const uint8_t *)&address->v4.sin_addr)->class;
    if (address->any.sa_family != AF_INET6)
        return ADDRESS_RESERVED;
    const uint8_t *bytes = address->v6.sin6_addr.s6_addr;
    const Range *range = find_range(v6_ranges, bytes);
    return range->v4_at ? find_range(v4_ranges, bytes + range->v4_at)->class : range->class;
}

const char *address_class_name(AddressClass class)
{
    static const char *const names[] = {
        [ADDRESS_RESERVED] = "reserved", [ADDRESS_LOOPBACK] = "loopback",
        [ADDRESS_PRIVATE] = "private",   [ADDRESS_LINK_LOCAL] = "link-local",
        [ADDRESS_PUBLIC] = "public",
    };
    return names[class];
}

bool address_parse(const char *text, Address *address)
{
    *address = (Address){.v6.sin6_family = AF_INET6};
    if (inet_pton(AF_INET6, text, &address->v6.sin6_addr) == 1)
        return true;
    *address = (Address){.v4.sin_family = AF_INET};
    return inet_pton(AF_INET, text, &address->v4.sin_addr) == 1;
}

bool address_parse_node(Span text, Host *node)
{
    if (host_parse(text, node) == HOST_NAME)
        return true;
    if (text.len > 2 && text.data[0] == '[' && text.data[text.len - 1] == ']')
        text = (Span){text.data + 1, text.len - 2};
    g_autofree char *literal = span_dup(text);
    Address address;
    g_strlcpy(node->text, literal, sizeof node->text);
    return address_parse(literal, &address);
}
