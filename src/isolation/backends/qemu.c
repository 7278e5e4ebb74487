#include "isolation/backends/qemu.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/spawn.h"
#include "isolation/backends/initramfs.h"
#include "sandbox/confine/filter.h"
#include "sandbox/start_init.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Overcommit is on, so that a large allocation is stopped by the run's memory limit, as it would be
 * on the host, and not refused outright. */
#define KERNEL_OPTIONS                                                                           \
    "console=ttyS0 quiet loglevel=3 panic=-1 reboot=t pci=off no_timer_check cryptomgr.notests " \
    "sysctl.vm.overcommit_memory=1"

/* No nested virtualisation: a guest that is itself a hypervisor could attack much more of KVM. */
#define NO_NESTING ",vmx=off,svm=off"

extern const struct sock_fprog syscalls_file_server;

enum {
    MEASURING_US = 20 * 1000,
    HELP_BYTES_MAX = 1 << 20,
};

enum {
    QEMU,
    VIRTIOFSD,
    MKE2FS,
};

static bool make_disk(const Machine *machine, const char *path, GError **error)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || ftruncate(fd, (off_t)MAX(machine->spec->limits.disk_bytes, 64U << 20)) < 0)
        return fail_errno(error, "cannot make the disk image for --root-in-vm");
    const char *argv[] = {machine->spec->programs[MKE2FS],
                          "-q",
                          "-text4",
                          "-m0",
                          "-O^has_journal,^resize_inode,extent,uninit_bg,flex_bg",
                          "-Elazy_itable_init",
                          path,
                          NULL};
    const int fds[] = {-1, machine->console, machine->console};
    pid_t pid = spawn_start(&(Spawn){argv, .fds = fds, .fd_count = 3}, error);
    return pid > 0 && (spawn_wait(pid) == 0 ||
                       fail(error, "mke2fs could not format the disk image for --root-in-vm"));
}

/* The command line of virtiofsd. QEMU's own virtiofsd and the one in Rust have different options,
 * and the latter's defaults have changed, so the options are chosen from its --help.
 *
 * Submounts are announced, so that each mount is a separate device in the guest; otherwise files on
 * two mounts could share an inode number. The exception is a run as root: its overlay cannot be
 * mounted on such a tree, and numbers its directories itself. */
static char **file_server_argv(const Machine *machine, GError **error)
{
    const MachineSpec *spec = machine->spec;
    const char *program = spec->programs[VIRTIOFSD];
    AUTO_CLOSE int page = fd_from_bytes(span_of(""), error);
    const Spawn asking = {(const char *[]){program, "--help", NULL},
                          .fds = (const int[]){-1, page, machine->console}, .fd_count = 3};
    pid_t pid = page < 0 ? -1 : spawn_start(&asking, error);
    if (pid < 0)
        return NULL;
    spawn_wait(pid);
    lseek(page, 0, SEEK_SET);
    g_autoptr(GString) help = fd_read_all(page, HELP_BYTES_MAX, error);
    if (!help)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, program, "--fd=3", NULL);
    if (strstr(help->str, "--shared-dir"))
        g_strv_builder_add_many(words, "--shared-dir=" MACHINE_SHARE, "--cache=always",
                                "--log-level=error", "--inode-file-handles=never", NULL);
    else
        g_strv_builder_add_many(words, "-osource=" MACHINE_SHARE, "-ocache=always",
                                "-olog_level=err", NULL);
    if (!spec->root)
        g_strv_builder_add(words, strstr(help->str, "--announce-submounts")
                                      ? "--announce-submounts"
                                      : "-oannounce_submounts");
    else if (strstr(help->str, "--no-announce-submounts"))
        g_strv_builder_add(words, "--no-announce-submounts");
    return g_strv_builder_end(words);
}

/* virtiofsd needs capabilities, to confine itself to the shared directory, and gets them in a user
 * namespace. In that namespace the run's files belong to the uid that the run has in the guest. */
static bool become_file_server(const Machine *machine, int listener, GError **error)
{
    g_auto(GStrv) argv = file_server_argv(machine, error);
    int keep = machine->console;
    if (!argv || !identity_nest(machine->spec->root ? 0 : SANDBOX_ID, error) ||
        !identity_keep_capabilities(error) || !filter_load(&syscalls_file_server, error))
        return false;
    if (spawn_arrange((const int[]){-1, machine->console, machine->console, listener}, 4, &keep))
        execve(argv[0], argv, (char *[]){NULL});
    return fail_errno(error, "cannot start %s", argv[0]);
}

/* Returns a socket that is connected to virtiofsd, or -1. */
static int start_file_server(const Machine *machine, GError **error)
{
    struct sockaddr_un address = {AF_UNIX, "\0share"};
    const struct sockaddr *place = (const struct sockaddr *)&address;
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    AUTO_CLOSE int client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    pid_t pid = bind(listener, place, sizeof address) == 0 && listen(listener, 1) == 0 &&
                        connect(client, place, sizeof address) == 0
                    ? fork()
                    : -1;
    if (pid == 0) {
        GError *cause = NULL;
        become_file_server(machine, listener, &cause);
        dprintf(machine->console, "%s\n", cause->message);
        _exit(1);
    }
    if (pid < 0)
        error_set_errno(error, "cannot start virtiofsd, the VM's file server");
    return pid < 0 ? -1 : take_fd(&client);
}

/* The guest kernel's command line. An emulated VM has the host's time stamp counter, which Linux
 * would calibrate against an emulated timer; on a busy host that fails, and the boot hangs. So the
 * frequency is measured here and given to the kernel. */
static char *kernel_options(const MachineSpec *spec)
{
#ifdef __x86_64__
    for (int tries = 1; spec->emulate; tries++) {
        gint64 times_us[4] = {g_get_monotonic_time()};
        uint64_t first = __builtin_ia32_rdtsc();
        times_us[1] = g_get_monotonic_time();
        g_usleep(MEASURING_US);
        times_us[2] = g_get_monotonic_time();
        uint64_t ticks = __builtin_ia32_rdtsc() - first;
        times_us[3] = g_get_monotonic_time();
        if (times_us[1] - times_us[0] + times_us[3] - times_us[2] <= tries)
            return g_strdup_printf(KERNEL_OPTIONS " tsc=reliable tsc_early_khz=%" PRIu64,
                                   ticks * 1000 / (uint64_t)(times_us[2] - times_us[1]));
    }
#endif
    return g_strdup(KERNEL_OPTIONS);
}

static char **qemu_argv(const MachineSpec *spec, const char *disk)
{
    uint64_t megabytes = (spec->limits.memory_bytes + QEMU_KERNEL_BYTES) >> 20;
    uint64_t cpus =
        CLAMP((spec->limits.millicpus + 999) / 1000, 1, spec->emulate ? 1 : g_get_num_processors());
    g_autofree char *size = g_strdup_printf("%" PRIu64 "M", megabytes);
    g_autofree char *memory = g_strconcat("memory-backend-memfd,id=ram,share=on,size=", size, NULL);
    g_autofree char *count = g_strdup_printf("%" PRIu64, cpus);
    g_autofree char *drive =
        g_strconcat("id=disk,if=none,format=raw,cache=unsafe,file=", disk, NULL);
    g_autofree char *append = kernel_options(spec);
    const char *const options[][2] = {
        {"-machine", "microvm,acpi=on,memory-backend=ram"},
        {"-accel", spec->emulate ? "tcg,tb-size=128" : "kvm"},
        {"-cpu", spec->emulate ? "max,la57=off" NO_NESTING : "host" NO_NESTING},
        {"-smp", count},
        {"-m", size},
        {"-object", memory},
        {"-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny"},
        {"-display", "none"},
        {"-nic", "none"},
        {"-serial", "stdio"},
        {"-global", "virtio-mmio.force-legacy=false"},
        {"-kernel", MACHINE_KERNEL},
        {"-initrd", "/proc/self/fd/5"},
        {"-append", append},
        {"-chardev", "socket,id=link,fd=3"},
        {"-device", "virtio-serial-device,max_ports=2"},
        {"-device", "virtserialport,chardev=link,nr=1"},
        {"-chardev", "socket,id=share,fd=4"},
        {"-device", "vhost-user-fs-device,chardev=share,tag=" MACHINE_SHARE_TAG},
    };
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, spec->programs[QEMU], "-nodefaults", "-no-user-config",
                            "-no-reboot", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_strv_builder_add_many(words, options[i][0], options[i][1], NULL);
    if (spec->root)
        g_strv_builder_add_many(words, "-drive", drive, "-device", "virtio-blk-device,drive=disk",
                                NULL);
    return g_strv_builder_end(words);
}

bool qemu_start(const Machine *machine, GError **error)
{
    const MachineSpec *spec = machine->spec;
    const char *modules[] = {
        "virtio_mmio", "virtio_console", "virtiofs", spec->root ? "virtio_blk" : NULL,
        "overlay",     "ext4",           NULL};
    g_autofree char *disk = g_strconcat(MACHINE_SHARE, spec->disk, NULL);
    AUTO_CLOSE int initramfs = initramfs_make(modules, error);
    if (initramfs < 0 || (spec->root && !make_disk(machine, disk, error)))
        return false;
    AUTO_CLOSE int share = start_file_server(machine, error);
    g_auto(GStrv) argv = qemu_argv(spec, disk);
    const int fds[] = {-1,    machine->console, machine->console, machine->transport,
                       share, initramfs};
    /* virtiofsd needed to make namespaces. QEMU does not, so it gets the strict filter. */
    return share >= 0 && start_init_load_filters(FILTER_STRICT, false, error) &&
           spawn_start(
               &(Spawn){(const char *const *)argv, .fds = fds, .fd_count = G_N_ELEMENTS(fds)},
               error) > 0;
}
