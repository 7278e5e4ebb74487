#include "sandbox/confine/filter_compile.h"

#include <err.h>
#include <glib.h>
#include <linux/filter.h>

static void check(int result, const char *what)
{
    if (result < 0)
        errx(1, "%s: %s", what, strerror(-result));
}

static void add(scmp_filter_ctx filter, uint32_t action, const char *name, unsigned count,
                const struct scmp_arg_cmp *conditions)
{
    g_autofree char *bare = g_strndup(name, strcspn(name, "?"));
    int number = seccomp_syscall_resolve_name(bare);
    if (number == __NR_SCMP_ERROR && !g_str_has_suffix(name, "?"))
        errx(1, "no system call is named %s", name);
    if (number >= 0)
        check(seccomp_rule_add_array(filter, action, number, count, conditions), name);
}

scmp_filter_ctx filter_begin(uint32_t default_action)
{
    scmp_filter_ctx filter = seccomp_init(default_action);
    if (!filter)
        errx(1, "cannot start a filter");
    check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS), "architecture");
    check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2), "binary search");
    return filter;
}

void filter_add(scmp_filter_ctx filter, uint32_t action, const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    for (char **name = list; *name; name++)
        if (**name)
            add(filter, action, *name, 0, NULL);
}

void filter_add_if(scmp_filter_ctx filter, uint32_t action, const char *name, unsigned arg,
                   uint32_t mask, uint32_t value)
{
    add(filter, action, name, 1, &(struct scmp_arg_cmp){arg, SCMP_CMP_MASKED_EQ, mask, value});
}

void filter_add_if_both(scmp_filter_ctx filter, uint32_t action, const char *name, unsigned arg,
                        uint32_t value, unsigned other_arg, uint32_t other_value)
{
    const struct scmp_arg_cmp both[] = {{arg, SCMP_CMP_MASKED_EQ, UINT32_MAX, value},
                                        {other_arg, SCMP_CMP_MASKED_EQ, UINT32_MAX, other_value}};
    add(filter, action, name, 2, both);
}

void filter_print(scmp_filter_ctx filter, const char *symbol)
{
    FILE *program = tmpfile();
    if (!program)
        err(1, "cannot make a temporary file");
    check(seccomp_export_bpf(filter, fileno(program)), symbol);
    seccomp_release(filter);
    rewind(program);

    printf("#include <linux/filter.h>\nstatic const struct sock_filter %s_code[] = {\n", symbol);
    unsigned count = 0;
    for (struct sock_filter step; fread(&step, sizeof step, 1, program) == 1; count++)
        printf("    {%u, %u, %u, %uU},\n", step.code, step.jt, step.jf, step.k);
    printf("};\nconst struct sock_fprog %s = {%u, (struct sock_filter *)%s_code};\n", symbol, count,
           symbol);
    (void)fclose(program);
}
