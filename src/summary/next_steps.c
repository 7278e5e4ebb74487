#include "summary/next_steps.h"

#include "base/text.h"

typedef struct {
    Lines *lines;
    const char *id;
    const char *server;
    bool has_begun;
} Steps;

static void suggest(Steps *steps, const char *command, const char *purpose)
{
    lines_about(steps->lines, "next", LINE_NEXT);
    lines_begin(steps->lines, steps->has_begun ? "" : "next");
    lines_add(steps->lines, STYLE_COMMAND, "%s", command);
    lines_add(steps->lines, STYLE_DIM, "  %s", purpose);
    steps->has_begun = true;
}

/* Suggests `postern VERB RUN FLAGS`. */
static void suggest_postern(Steps *steps, const char *verb, const char *flags, const char *purpose)
{
    g_autofree char *command =
        g_strdup_printf("postern %s%s%s%s %s%s", steps->server ? "--server " : "",
                        steps->server ?: "", steps->server ? " " : "", verb, steps->id, flags);
    suggest(steps, command, purpose);
}

static void suggest_recovery(Steps *steps, const Record *record)
{
    Lines *lines = steps->lines;
    lines_about(lines, "unchecked", LINE_WARNING);
    if (steps->server) {
        lines_add_text(
            lines, "not kept", STYLE_WARN,
            "the run's files could not be checked, and a server keeps only a checked change");
        return;
    }
    lines_begin(lines, "kept");
    lines_add(lines, STYLE_PLAIN, "%s", record->unchecked_dir);
    lines_add_text(lines, "", STYLE_DIM, "these files are unchecked; `postern rm` removes them");
    suggest_postern(steps, "recover", "", "to check them again");
}

void summary_add_next_steps(Lines *lines, const Record *record, const char *server)
{
    Steps steps = {lines, record->id, server};
    GateVerdict verdict = record_verdict(record);
    bool has_work_tree = !server && !record->repository.mirror_of;
    bool awaits_user = verdict == GATE_PASS && !record_is_published(record);
    if (record->unchecked_dir) {
        suggest_recovery(&steps, record);
    } else if (record->branch) {
        g_autofree char *word = text_shell_word(record->branch);
        g_autofree char *command = g_strconcat("git switch ", word, NULL);
        suggest(&steps, command, "the change is on that branch");
    } else if (record->applied) {
        suggest(&steps, "git status", "the change is applied to your work tree");
    } else if (awaits_user && has_work_tree && record_has_only_commits(record)) {
        suggest_postern(&steps, "apply", record->moved_to ? " --branch NAME" : " --commits",
                        record->moved_to ? "to get its commits"
                                         : "to put its commits on your branch");
    } else if (record->held_back->len > 0) {
        suggest_postern(&steps, "diff", "", "         to read the change");
        suggest_postern(&steps, "apply", " --force", "to take what is held back too");
    } else if (awaits_user) {
        suggest_postern(&steps, "diff", "", " to read the change");
        if (has_work_tree)
            suggest_postern(&steps, "apply", "", "to bring it into your work tree");
        if (!has_work_tree || record->publication)
            suggest_postern(&steps, "publish", "", "to publish it, or to finish doing so");
    } else if (verdict < GATE_EMPTY && record->tip) {
        suggest_postern(&steps, "diff", "",
                        record->applied_tip
                            ? "the rest of the change is kept"
                            : "the change is kept, and your repository is untouched");
        if (has_work_tree && record_can_force(record))
            suggest_postern(&steps, "apply --force", "", "to take it all the same");
    }
    if (record->resumable && record->name && record_has_ended(record) && !record->unchecked_dir) {
        steps.id = record->name;
        suggest_postern(&steps, "resume", "", "to go on with the conversation");
    }
}
