/* An export has three steps. A first walk takes an inventory without reading the files: their size,
 * what must be left out, and what is in the way at the target. The scanner then reads them. Only
 * then are they copied, into a new directory beside the target, from which they are renamed into
 * place. */
#include "change/export.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "base/units.h"
#include "change/export_path.h"
#include "change/kept.h"
#include "change/tree_copy.h"
#include "credentials/run_secrets.h"
#include "gate/client.h"
#include "gate/secrets/scan_client.h"
#include "state/record_file.h"
#include "state/state.h"

#include <fcntl.h>

#define COPY_NAME "copy"

typedef struct {
    const ExportRequest *request;
    ExportResult *result;
    uint64_t bytes;
    GString *names;   /* the paths and the links' texts, which could hold a secret too */
    bool has_top;     /* the file or directory that was asked for is not itself left out */
    GError *conflict; /* about the first file that is in the way */
} Inventory;

static void inventory_clear(Inventory *inventory)
{
    g_string_free(inventory->names, TRUE);
    g_clear_error(&inventory->conflict);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inventory, inventory_clear)

static bool has_dot_git(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1),
                    *framed = g_strconcat("/", lower, "/", NULL);
    return strstr(framed, "/.git/") != NULL;
}

/* A ".." after a name could climb out of whatever that name links to. So only leading ones are
 * allowed; and since every exported link obeys this, no chain of them leads out. */
static bool link_stays_inside(const char *path, const char *link)
{
    if (!*path || *link == '/' || has_dot_git(link))
        return false;
    size_t depth = 0;
    for (const char *at = path; *at; at++)
        depth += *at == '/';
    g_auto(GStrv) parts = g_strsplit(link, "/", -1);
    for (char **part = parts; *part; part++) {
        if (g_str_equal(*part, "..") && depth-- == 0)
            return false;
        if (**part && !g_str_equal(*part, "..") && !g_str_equal(*part, "."))
            depth = 0;
    }
    return true;
}

static const char *why_left_out(const char *path, const struct stat *info, const char *link)
{
    if (has_dot_git(path))
        return "the name .git is never exported";
    if (link)
        return link_stays_inside(path, link) ? NULL : "the symlink leads out of the export";
    return S_ISDIR(info->st_mode) || S_ISREG(info->st_mode) ? NULL
                                                            : "a special file is never exported";
}

static bool is_exportable(void *data G_GNUC_UNUSED, const char *path, const struct stat *info,
                          const char *link)
{
    return !why_left_out(path, info, link);
}

/* Notes whether something is in the way of `path`. An exported directory is merged into an existing
 * one, and an existing directory is never replaced. */
static void note_conflict(Inventory *inventory, const char *path, bool is_directory)
{
    g_autofree char *target = g_build_filename(inventory->result->target, path, NULL);
    struct stat there;
    if (inventory->conflict || lstat(target, &there) < 0)
        return;
    if (S_ISDIR(there.st_mode) && !is_directory)
        error_set_as(ERROR_CONFLICT, &inventory->conflict,
                     "%s is a directory, and the run has a file of that name; move the directory, "
                     "or export to another place",
                     target);
    else if (!S_ISDIR(there.st_mode) && !inventory->request->force)
        error_set_as(ERROR_CONFLICT, &inventory->conflict,
                     "%s exists; export to another place, or overwrite it with --force", target);
}

static bool note_entry(void *data, const char *path, const struct stat *info, const char *link)
{
    Inventory *inventory = data;
    const char *reason = why_left_out(path, info, link);
    g_autofree char *whole = g_build_filename(inventory->result->path, path, NULL);
    if (reason) {
        json_array_append_new(inventory->result->left_out,
                              json_pack("{s:o, s:s}", "path", json_text(whole), "reason", reason));
        return false;
    }
    inventory->has_top = true;
    inventory->result->files += !S_ISDIR(info->st_mode);
    if (S_ISREG(info->st_mode))
        inventory->bytes += MIN((uint64_t)info->st_size, EXPORT_SCAN_BYTES_MAX + 1);
    g_string_append_printf(inventory->names, "%s %s\n", whole, link ?: "");
    note_conflict(inventory, path, S_ISDIR(info->st_mode));
    return true;
}

static json_t *scan(const Inventory *inventory, const char *files_dir, GError **error)
{
    const ExportRequest *request = inventory->request;
    if (inventory->bytes > EXPORT_SCAN_BYTES_MAX) {
        g_autofree char *limit = units_format_size(EXPORT_SCAN_BYTES_MAX);
        error_set(error, "the export is over %s, which is too large to scan for secrets", limit);
        return NULL;
    }
    g_autoptr(GPtrArray) secrets = NULL;
    AUTO_CLOSE int names_fd = run_secrets_load(request->state, request->record, &secrets, error)
                                  ? fd_from_bytes(span_of_string(inventory->names), error)
                                  : -1;
    if (names_fd < 0)
        return NULL;
    const char *path = inventory->result->path;
    g_autofree char *word = g_strconcat(g_str_equal(path, "-") ? "./" : "", path, NULL);
    json_t *report = scan_ask(
        &(ScanRequest){(const char *[]){word, "-", NULL}, names_fd, files_dir, secrets}, error);
    const json_t *findings = json_object_get(report, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (json_member_is(json_array_get(findings, i), "path", "-"))
            json_object_update_new(
                json_array_get(findings, i),
                json_pack("{s:s, s:n}", "path", "(the list of names and links)", "line"));
    return report;
}

static bool check_contents(const Inventory *inventory, const char *files_dir, GError **error)
{
    const Observer *observer = inventory->request->observer;
    ExportResult *result = inventory->result;
    g_autoptr(GError) cause = NULL;
    observer_busy(observer, "looking for secrets");
    g_auto(GateResult) judged = {.report = scan(inventory, files_dir, &cause)};
    observer_busy(observer, NULL);
    if (!judged.report)
        gate_result_error(&judged, cause->message);
    result->scan = json_incref(judged.report);
    GateVerdict verdict = gate_report_verdict(result->scan);
    return verdict == GATE_PASS || inventory->request->force ||
           fail_as(ERROR_REFUSED, error, "%s %s, so nothing is exported", result->path,
                   verdict == GATE_REFUSE ? "holds a secret" : "could not be scanned");
}

/* Follows no link at the target: one that is in the way is replaced. */
static bool move_into_place(int from_dir, const char *from_name, int to_dir, const char *to_name)
{
    g_autoptr(DIR) from = tree_open(from_dir, from_name);
    AUTO_CLOSE int to =
        from ? openat(to_dir, to_name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (to < 0)
        return (!from || errno == ENOENT || unlinkat(to_dir, to_name, 0) == 0) &&
               renameat(from_dir, from_name, to_dir, to_name) == 0;
    for (const struct dirent *entry; (entry = tree_next(from));)
        if (!move_into_place(dirfd(from), entry->d_name, to, entry->d_name))
            return false;
    return true;
}

static bool write_out(int files_fd, const ExportResult *result, GError **error)
{
    struct stat info;
    bool is_there = lstat(result->target, &info) == 0 && S_ISDIR(info.st_mode);
    g_autofree char *beside =
        is_there ? g_strdup(result->target) : g_path_get_dirname(result->target);
    g_autofree char *temp_dir = g_build_filename(beside, ".postern-export-XXXXXX", NULL);
    if (!mkdtemp(temp_dir))
        return fail_errno(error, "cannot write in %s", beside);
    AUTO_CLOSE int temp_fd = open(temp_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    TreeCopy copy = {NULL, UINT64_MAX, UINT64_MAX, is_exportable};
    bool done = tree_copy(&copy, files_fd, result->path, temp_fd, COPY_NAME, error) &&
                (move_into_place(temp_fd, COPY_NAME, AT_FDCWD, result->target) ||
                 fail_errno(error, "cannot write %s", result->target));
    return tree_remove(AT_FDCWD, temp_dir, done ? error : NULL) && done;
}

/* A live thread's kept files are hard links to its own files, so the thread could change them after
 * the scan. This scans and exports a private copy. */
static bool export_snapshot(const Inventory *inventory, int files_fd, GError **error)
{
    g_autoptr(Scratch) scratch = scratch_create(inventory->request->state, error);
    if (!scratch)
        return false;
    const char *path = inventory->result->path;
    g_autofree char *top = scratch_path(scratch, RUN_KEPT_FILES);
    g_autofree char *target = g_canonicalize_filename(path, top),
                    *parent = g_path_get_dirname(target);
    TreeCopy copy = {NULL, EXPORT_SCAN_BYTES_MAX, UINT64_MAX, is_exportable};
    bool copied =
        file_make_dirs(parent, error) && tree_copy(&copy, files_fd, path, AT_FDCWD, target, error);
    AUTO_CLOSE int top_fd = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool done = copied && check_contents(inventory, top, error) &&
                write_out(top_fd, inventory->result, error);
    tree_remove(AT_FDCWD, scratch->path, NULL);
    return done;
}

static char *choose_target(const char *path, const char *destination, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    if (g_file_test(destination, G_FILE_TEST_IS_DIR))
        return g_build_filename(destination, name, NULL);
    if (*destination && !g_str_has_suffix(destination, "/"))
        return g_strdup(destination);
    error_set(error, "there is no directory \"%s\"", destination);
    return NULL;
}

bool export_files(const ExportRequest *request, ExportResult *result, GError **error)
{
    const char *id = request->record->id;
    if (record_is_unsettled(request->record))
        return fail(error, "run %s is still going", id);
    g_autofree char *files_dir = state_run_path(request->state, id, RUN_KEPT_FILES);
    AUTO_CLOSE int files_fd = open(files_dir, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (!(result->path = export_path_find(request->record, files_fd, request->path, error)) ||
        !(result->target = choose_target(result->path, request->destination, error)))
        return false;
    if (has_dot_git(result->path))
        return fail_as(ERROR_REFUSED, error, "nothing called .git is exported");

    bool is_live = record_status_is(request->record, STATUS_RUNNING);
    result->left_out = json_array();
    g_auto(Inventory) inventory = {request, result, .names = g_string_new(NULL)};
    TreeCopy walk = {NULL,       UINT64_MAX, UINT64_MAX,
                     note_entry, &inventory, .makes_readable = !is_live};
    if (!tree_copy(&walk, files_fd, result->path, TREE_COPY_NOWHERE, NULL, error))
        return false;
    if (!inventory.has_top)
        return fail_as(ERROR_REFUSED, error, "%s is not exported: %s", result->path,
                       json_get_text(json_array_get(result->left_out, 0), "reason"));
    if (inventory.conflict) {
        g_propagate_error(error, g_steal_pointer(&inventory.conflict));
        return false;
    }
    if (is_live && inventory.bytes <= EXPORT_SCAN_BYTES_MAX)
        return export_snapshot(&inventory, files_fd, error);
    return check_contents(&inventory, files_dir, error) && write_out(files_fd, result, error);
}

void export_result_clear(ExportResult *result)
{
    g_free(result->path);
    g_free(result->target);
    json_decref(result->scan);
    json_decref(result->left_out);
}
