/* The threads share a stack of entries to visit. Each entry is opened from its directory's
 * descriptor, so a tree that changes meanwhile cannot lead elsewhere; and the last in is the first
 * out, so few directories are open at once. */
#include "gate/secrets/sweep.h"

#include "base/fd.h"
#include "base/tree.h"
#include "gate/secrets/scanner.h"
#include "model/verdict.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/stat.h>

enum {
    BUFFER_BYTES = SCANNER_WINDOW_BYTES + 2 * SCANNER_MARGIN_BYTES,
    THREADS_MAX = 256,
};

typedef struct {
    DIR *parent; /* NULL for a path that the user named */
    gatomicrefcount *parent_users;
    unsigned depth;
    unsigned char type;
    size_t name_at;
    char path[];
} Entry;

typedef struct {
    char *path;
    size_t line;
    guint64 order; /* within its file */
    char *what;    /* a copy, since the scanner that found it may have gone */
} Finding;

typedef struct {
    const GPtrArray *secrets;
    GMutex lock;
    GCond changed;
    GPtrArray *stack; /* of Entry */
    unsigned busy;
    GArray *findings;
    json_int_t omitted;
    char *error; /* the first in the order of strcmp() */
    size_t error_count;
} Sweep;

typedef struct {
    Sweep *sweep;
    Scanner *scanner;
    char *buffer;
    const char *path;
    guint64 hits;
    json_int_t files;
    json_int_t bytes;
    json_int_t skipped;
} ScanThread;

static void finding_clear(gpointer finding)
{
    g_free(((Finding *)finding)->path);
    g_free(((Finding *)finding)->what);
}

static int compare_findings(gconstpointer a, gconstpointer b)
{
    const Finding *left = a;
    const Finding *right = b;
    return strcmp(left->path, right->path)
               ?: (left->order > right->order) - (left->order < right->order);
}

/* Keeps the first ones, which are the same whichever thread came first. */
static void trim_findings(Sweep *sweep)
{
    g_array_sort(sweep->findings, compare_findings);
    if (sweep->findings->len > SWEEP_FINDINGS_MAX) {
        sweep->omitted += sweep->findings->len - SWEEP_FINDINGS_MAX;
        g_array_set_size(sweep->findings, SWEEP_FINDINGS_MAX);
    }
}

static void note_hit(const ScanHit *hit, void *data)
{
    ScanThread *thread = data;
    Sweep *sweep = thread->sweep;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&sweep->lock);
    if (++thread->hits > SWEEP_FINDINGS_MAX) {
        sweep->omitted++;
        return;
    }
    Finding finding = {g_strdup(thread->path), hit->line, thread->hits, g_strdup(hit->what)};
    g_array_append_val(sweep->findings, finding);
    if (sweep->findings->len == 2 * SWEEP_FINDINGS_MAX)
        trim_findings(sweep);
}

static void note_error(Sweep *sweep, const char *path, const GError *error)
{
    g_autofree char *text = g_strdup_printf("%s: %s", path, error->message);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&sweep->lock);
    sweep->error_count++;
    if (!sweep->error || strcmp(text, sweep->error) < 0) {
        g_free(sweep->error);
        sweep->error = g_steal_pointer(&text);
    }
}

/* Reads until the buffer is full or the input ends. */
static bool fill(ScanThread *thread, int fd, size_t *len, GError **error)
{
    while (*len < BUFFER_BYTES) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, thread->buffer + *len, BUFFER_BYTES - *len));
        if (count < 0 && errno == EAGAIN && fd == STDIN_FILENO) {
            poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
            continue;
        }
        if (count <= 0)
            return count == 0 || fail_errno(error, "cannot read it");
        *len += (size_t)count;
        thread->bytes += count;
    }
    return true;
}

static bool scan_fd(ScanThread *thread, int fd, GError **error)
{
    thread->files++;
    ScanWindow window = {.bytes = {thread->buffer, 0}, .line = 1};
    for (;;) {
        if (!fill(thread, fd, &window.bytes.len, error))
            return false;
        bool is_last = window.bytes.len < BUFFER_BYTES;
        window.end = window.bytes.len - (is_last ? 0 : SCANNER_MARGIN_BYTES);
        if (!scanner_scan_window(thread->scanner, &window, note_hit, thread, error))
            return false;
        if (is_last)
            return true;
        window.start = SCANNER_MARGIN_BYTES;
        window.bytes.len = (size_t)2 * SCANNER_MARGIN_BYTES;
        memmove(thread->buffer, thread->buffer + SCANNER_WINDOW_BYTES, window.bytes.len);
    }
}

static Entry *entry_new(const char *dir, const char *name)
{
    size_t dir_len = strlen(dir);
    size_t name_at = dir_len + (dir_len > 0 && dir[dir_len - 1] != '/');
    Entry *entry = g_malloc0(sizeof *entry + name_at + strlen(name) + 1);
    memset(mempcpy(entry->path, dir, dir_len), '/', name_at - dir_len);
    g_stpcpy(entry->path + name_at, name);
    entry->name_at = name_at;
    return entry;
}

static void release(DIR *dir, gatomicrefcount *users)
{
    if (dir && g_atomic_ref_count_dec(users)) {
        closedir(dir);
        g_free(users);
    }
}

static bool list_directory(ScanThread *thread, const Entry *entry, int dir_fd, GError **error)
{
    if (entry->depth == SWEEP_DEPTH_MAX)
        return fail(error, "it is more than %d directories deep", SWEEP_DEPTH_MAX);
    /* With a slash, a link that the user named is followed. */
    g_autofree char *name =
        g_strconcat(entry->path + entry->name_at, entry->parent ? "" : "/", NULL);
    DIR *dir = tree_open(dir_fd, name);
    if (!dir)
        return fail_errno(error, "cannot open it");
    gatomicrefcount *users = g_new(gatomicrefcount, 1);
    g_atomic_ref_count_init(users);

    GPtrArray *children = g_ptr_array_new();
    for (const struct dirent *item; (errno = 0, item = tree_next(dir));) {
        if (g_str_equal(item->d_name, ".git")) {
            thread->skipped++;
            continue;
        }
        Entry *child = entry_new(g_str_equal(entry->path, ".") ? "" : entry->path, item->d_name);
        child->parent = dir;
        child->parent_users = users;
        child->depth = entry->depth + 1;
        child->type = item->d_type;
        g_atomic_ref_count_inc(users);
        g_ptr_array_add(children, child);
    }
    bool listed = errno == 0 || fail_errno(error, "cannot list it");

    g_mutex_lock(&thread->sweep->lock);
    g_ptr_array_extend_and_steal(thread->sweep->stack, children);
    g_cond_broadcast(&thread->sweep->changed);
    g_mutex_unlock(&thread->sweep->lock);
    release(dir, users);
    return listed;
}

static bool scan_file(ScanThread *thread, const Entry *entry, int dir_fd, GError **error)
{
    /* It may have become a FIFO or a link since it was listed. */
    AUTO_CLOSE int fd =
        openat(dir_fd, entry->path + entry->name_at,
               O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (entry->parent ? O_NOFOLLOW : 0));
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0)
        return fail_errno(error, "cannot open it");
    return S_ISREG(info.st_mode) ? scan_fd(thread, fd, error)
                                 : fail(error, "it changed while it was being read");
}

static bool visit(ScanThread *thread, const Entry *entry, GError **error)
{
    thread->path = entry->path;
    thread->hits = 0;
    if (!entry->parent && g_str_equal(entry->path, "-"))
        return scan_fd(thread, STDIN_FILENO, error);

    int dir_fd = entry->parent ? dirfd(entry->parent) : AT_FDCWD;
    unsigned type = entry->type;
    if (type == DT_UNKNOWN) {
        struct stat info;
        if (fstatat(dir_fd, entry->path + entry->name_at, &info,
                    entry->parent ? AT_SYMLINK_NOFOLLOW : 0) < 0)
            return fail_errno(error, "cannot open it");
        type = IFTODT(info.st_mode);
    }
    if (type == DT_DIR)
        return list_directory(thread, entry, dir_fd, error);
    if (type == DT_REG)
        return scan_file(thread, entry, dir_fd, error);
    thread->skipped++;
    return entry->parent ||
           fail(error, "it is neither a file nor a directory; to scan a stream, pipe it to -");
}

static gpointer work(gpointer data)
{
    ScanThread *thread = data;
    Sweep *sweep = thread->sweep;
    g_mutex_lock(&sweep->lock);
    while (sweep->stack->len > 0 || sweep->busy > 0) {
        if (sweep->stack->len == 0) {
            g_cond_wait(&sweep->changed, &sweep->lock);
            continue;
        }
        g_autofree Entry *entry = g_ptr_array_steal_index(sweep->stack, sweep->stack->len - 1);
        sweep->busy++;
        g_mutex_unlock(&sweep->lock);

        g_autoptr(GError) error = NULL;
        if (!visit(thread, entry, &error))
            note_error(sweep, entry->path, error);
        release(entry->parent, entry->parent_users);

        g_mutex_lock(&sweep->lock);
        sweep->busy--;
    }
    g_cond_broadcast(&sweep->changed);
    g_mutex_unlock(&sweep->lock);
    return NULL;
}

static json_t *shown(Scanner *scanner, const char *text)
{
    g_autoptr(GString) clean = scanner_redact(scanner, span_of(text));
    return json_text(clean->str);
}

static json_t *make_report(Sweep *sweep, const ScanThread *total)
{
    trim_findings(sweep);
    json_t *findings = json_array();
    for (guint i = 0; i < sweep->findings->len; i++) {
        const Finding *finding = &g_array_index(sweep->findings, Finding, i);
        json_array_append_new(findings,
                              json_pack("{s:s, s:o, s:I, s:s+, s:s}", "code", "gate_secret", "path",
                                        shown(total->scanner, finding->path), "line",
                                        (json_int_t)finding->line, "message", "the file holds ",
                                        finding->what, "what", finding->what));
    }
    g_autofree char *error =
        sweep->error_count > 1
            ? g_strdup_printf("%s\nand %zu more like it", sweep->error, sweep->error_count - 1)
            : g_strdup(sweep->error);
    GateVerdict verdict = sweep->findings->len > 0 ? GATE_REFUSE : GATE_PASS;
    return json_pack("{s:s, s:o, s:o*, s:o*, s:I, s:I, s:I}", "verdict",
                     gate_verdict_name(error ? GATE_ERROR : verdict), "findings", findings,
                     "omitted", sweep->omitted ? json_integer(sweep->omitted) : NULL, "error",
                     error ? shown(total->scanner, error) : NULL, "files", total->files, "bytes",
                     total->bytes, "skipped", total->skipped);
}

static gpointer help(gpointer data)
{
    ScanThread *thread = data;
    /* The first thread has a scanner, and does the work of any that cannot have one. */
    g_autoptr(Scanner) scanner = scanner_new(thread->sweep->secrets, NULL);
    g_autofree char *buffer = g_malloc(BUFFER_BYTES);
    *thread = (ScanThread){thread->sweep, scanner, buffer};
    return scanner ? work(thread) : NULL;
}

static void work_on_every_core(ScanThread *first)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : THREADS_MAX;
    count = MIN(count, THREADS_MAX) - 1;
    ScanThread helpers[THREADS_MAX];
    GThread *threads[THREADS_MAX];
    for (int i = 0; i < count; i++) {
        helpers[i] = (ScanThread){first->sweep};
        threads[i] = g_thread_try_new("scan", help, &helpers[i], NULL);
    }
    work(first);
    for (int i = 0; i < count; i++) {
        if (threads[i])
            g_thread_join(threads[i]);
        first->files += helpers[i].files;
        first->bytes += helpers[i].bytes;
        first->skipped += helpers[i].skipped;
    }
}

json_t *sweep_paths(char *const *paths, const GPtrArray *secrets, GError **error)
{
    g_autoptr(Scanner) scanner = scanner_new(secrets, error);
    if (!scanner)
        return NULL;
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *paths; paths++)
        if (g_hash_table_add(named, *paths))
            g_ptr_array_add(stack, entry_new("", *paths));
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    g_array_set_clear_func(findings, finding_clear);
    g_autofree char *buffer = g_malloc(BUFFER_BYTES);

    Sweep sweep = {secrets, .stack = stack, .findings = findings};
    g_mutex_init(&sweep.lock);
    g_cond_init(&sweep.changed);
    ScanThread thread = {&sweep, scanner, buffer};
    work_on_every_core(&thread);
    json_t *report = make_report(&sweep, &thread);
    g_mutex_clear(&sweep.lock);
    g_cond_clear(&sweep.changed);
    g_free(sweep.error);
    return report;
}
