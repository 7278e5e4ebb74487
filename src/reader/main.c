/* postern-reader, the helper that parses a repository's untrusted lockfiles for the supervisor. It
 * maps its request, confines itself with resource limits and seccomp, and only then parses.
 * protocol.h describes its input and output. */
#include "base/fd.h"
#include "reader/protocol.h"
#include "sandbox/confine/filter.h"
#include "sandbox/confine/rlimit.h"

#include <sys/mman.h>

extern const struct sock_fprog reader_filter;

static bool confine(GError **error)
{
    /* Left open, so that its module stays loaded: no file can be opened later. */
    (void)g_iconv_open("UTF-8", "UTF-16");
    return rlimit_cap(RLIMIT_CORE, 0, error) && rlimit_cap(RLIMIT_CPU, READER_CPU_SECONDS, error) &&
           rlimit_cap(RLIMIT_FSIZE, READER_OUTPUT_BYTES_MAX, error) &&
#ifndef POSTERN_SANITIZED /* the sanitizers reserve terabytes */
           rlimit_cap(RLIMIT_DATA, READER_MEMORY_BYTES, error) &&
#endif
           filter_load(&reader_filter, error);
}

static json_t *read_files(Span request)
{
    ReaderHeader header;
    memcpy(&header, request.data, sizeof header);
    g_autoptr(Registries) registries = registries_new(header.mode);
    for (Span rest = span_skip(request, sizeof header); rest.len > 0;) {
        ReaderEntry entry;
        memcpy(&entry, rest.data, sizeof entry);
        const char *path = rest.data + sizeof entry;
        registries_read(registries, path, (Span){path + entry.path_size, entry.contents_len});
        rest =
            span_skip(rest, sizeof entry + entry.path_size + reader_stored_len(entry.contents_len));
    }
    return registries_export(registries);
}

int main(void)
{
    off_t size = lseek(STDIN_FILENO, 0, SEEK_END);
    void *request = size < (off_t)sizeof(ReaderHeader)
                        ? MAP_FAILED
                        : mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
    if (request == MAP_FAILED) {
        (void)fputs("postern-reader is started by postern\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) answer = confine(&error) ? read_files((Span){request, (size_t)size})
                                               : json_pack("{s:s}", "error", error->message);
    g_autofree char *text = json_print(answer, false);
    /* The filter allows none of what exit handlers do. */
    _exit(fd_write_all(STDOUT_FILENO, span_of(text), NULL) ? 0 : 1);
}
