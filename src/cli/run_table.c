#include "cli/run_table.h"

#include "model/record_facts.h"
#include "summary/summary.h"
#include "term/print.h"

enum {
    PROMPT_COLUMNS = 40
};

void run_table_print_head(FILE *stream, bool has_repository)
{
    term_print(stream, STYLE_DIM, "%-13s%-15s %-18s%-13s%-11s%s%s", "RUN", "NAME", "STARTED",
               "STATUS", "CHANGE", has_repository ? "REPOSITORY      " : "", "PROMPT OR COMMAND");
    term_end_line(stream);
}

static char *describe_task(const Record *record)
{
    g_autofree char *task = record->prompt
                                ? g_strconcat(record->agent ?: "", ": ", record->prompt, NULL)
                                : summary_command(record);
    g_strdelimit(task, "\n\t", ' ');
    if (g_utf8_strlen(task, -1) <= PROMPT_COLUMNS)
        return g_steal_pointer(&task);
    *g_utf8_offset_to_pointer(task, PROMPT_COLUMNS - 3) = '\0';
    return g_strconcat(task, "...", NULL);
}

void run_table_print_row(FILE *stream, const Record *record, bool has_repository)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_iso8601(record->started, NULL);
    g_autoptr(GDateTime) local = utc ? g_date_time_to_local(utc) : NULL;
    g_autofree char *started = local ? g_date_time_format(local, "%F %R") : g_strdup("?");
    g_autofree char *status = record_status_is(record, STATUS_FINISHED)
                                  ? g_strdup_printf("exit %lld", MAX(record->exit_code, 0))
                                  : g_strdup(run_status_name(record->status));
    g_autofree char *repository = g_path_get_basename(record_repository_name(record) ?: "-");
    g_autofree char *task = describe_task(record);
    Style style = STYLE_PLAIN;
    const char *change = summary_outcome(record, &style);

    term_print(stream, STYLE_BOLD, "%-13s%-15s ", record->id, record->name ?: "-");
    term_print(stream, STYLE_PLAIN, "%-18s%-13s", started, status);
    term_print(stream, style, "%-11s", change);
    if (has_repository)
        term_print(stream, STYLE_PLAIN, "%-15s ", repository);
    term_print(stream, STYLE_PLAIN, "%s", task);
    term_end_line(stream);
}
