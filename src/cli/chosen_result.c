#include "cli/chosen_result.h"

#include "term/print.h"

bool chosen_result_set(ChosenRun *run, const char *ref, Deliverable *what)
{
    g_autoptr(GError) error = NULL;
    if (ref && !delivery_choose_kept(what, ref, &run->progress.observer, &error))
        term_say("%s", error->message);
    return !error;
}
