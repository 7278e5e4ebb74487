#include "selftest/marked.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

enum {
    PROC_FILE_BYTES_MAX = 16 * 1024
};

static GString *read_proc(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return file_read(AT_FDCWD, path, PROC_FILE_BYTES_MAX, NULL);
}

static bool has_argument(pid_t pid, const char *mark)
{
    g_autoptr(GString) arguments = read_proc(pid, "cmdline");
    Span rest = arguments ? span_of_string(arguments) : (Span){0};
    for (Span argument; span_take(&rest, '\0', &argument);)
        if (span_is(argument, mark))
            return true;
    return false;
}

static void end_process(void *element)
{
    Marked *process = element;
    syscall(SYS_pidfd_send_signal, process->fd, SIGKILL, NULL, 0);
    close_fd(&process->fd);
}

static bool is_vm_host_of(pid_t pid, const char *parent)
{
    g_autoptr(GString) status = read_proc(pid, "status");
    return status && g_str_has_prefix(status->str, "Name:\tpostern-vm-host\n") &&
           strstr(status->str, parent);
}

static GArray *find(bool (*is_wanted)(pid_t pid, const char *mark), const char *mark)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Marked));
    g_array_set_clear_func(found, end_process);
    g_autoptr(DIR) proc = tree_open(AT_FDCWD, "/proc");
    for (struct dirent *entry; proc && (entry = tree_next(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        AUTO_CLOSE int fd = pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
        if (fd >= 0 && is_wanted(pid, mark))
            g_array_append_vals(found, &(Marked){pid, take_fd(&fd)}, 1);
    }
    return found;
}

GArray *marked_find(const char *mark)
{
    return find(has_argument, mark);
}

GArray *marked_find_vm_host(pid_t supervisor)
{
    g_autofree char *parent = g_strdup_printf("\nPPid:\t%d\n", supervisor);
    return find(is_vm_host_of, parent);
}

bool marked_ends_within(const Marked *process, int timeout_ms)
{
    return poll(&(struct pollfd){process->fd, POLLIN}, 1, timeout_ms) == 1;
}

/* `line` is from /proc/PID/cgroup. Version 2 has both numbers in one file, and 1 has two files. */
static double quota_of(const char *line)
{
    static const char *const names[] = {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"};
    g_auto(GStrv) fields = g_strsplit(line, ":", 3);
    g_autoptr(GString) numbers = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names) && g_strv_length(fields) == 3; i++) {
        g_autofree char *path =
            g_build_filename("/sys/fs/cgroup", fields[1], fields[2], names[i], NULL);
        g_autoptr(GString) text = file_read(AT_FDCWD, path, PROC_FILE_BYTES_MAX, NULL);
        g_string_append(numbers, text ? text->str : "");
    }
    char *rest = NULL;
    double quota = g_ascii_strtod(numbers->str, &rest);
    double period = g_ascii_strtod(rest, NULL);
    return quota > 0 && period > 0 ? quota / period : HUGE_VAL;
}

double marked_cpu_allowance(pid_t pid)
{
    cpu_set_t set;
    double cpus = sched_getaffinity(pid, sizeof set, &set) == 0 ? CPU_COUNT(&set) : HUGE_VAL;
    g_autoptr(GString) cgroups = read_proc(pid, "cgroup");
    g_auto(GStrv) lines = g_strsplit(cgroups ? cgroups->str : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        double quota = quota_of(*line);
        cpus = MIN(cpus, quota);
    }
    return cpus;
}
