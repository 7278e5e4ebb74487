#include "run/monitor/escape_prompt.h"

#include "run/monitor/notice_board.h"
#include "state/approval.h"

enum {
    ROWS_MAX = 5, /* of each of the three lists, so that all fit on 24 lines */
};

/* What the screen lists. The numbers refer to this, so a notice that arrives while the user types
 * cannot change what a number means. */
typedef struct {
    const char *run;
    GPtrArray *notices;
    json_t *requests;
    const json_t *approvals[ROWS_MAX]; /* the oldest */
    const Notice *hosts[ROWS_MAX];     /* the newest */
    const Notice *others[ROWS_MAX];    /* the newest */
    unsigned approval_count, host_count, other_count;
    unsigned unlisted; /* approvals and hosts */
} Menu;

static void menu_clear(Menu *menu)
{
    g_ptr_array_unref(menu->notices);
    json_decref(menu->requests);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Menu, menu_clear)

static Menu gather(const char *state, const char *run)
{
    Menu menu = {run, notice_board_read(), approval_list(state, run)};
    for (size_t i = 0; i < json_array_size(menu.requests); i++) {
        const json_t *request = json_array_get(menu.requests, i);
        if (json_get_string(request, "outcome"))
            continue;
        if (menu.approval_count < ROWS_MAX)
            menu.approvals[menu.approval_count++] = request;
        else
            menu.unlisted++;
    }
    for (guint i = menu.notices->len; i-- > 0;) {
        const Notice *notice = menu.notices->pdata[i];
        if (notice->allow && menu.host_count < ROWS_MAX)
            menu.hosts[menu.host_count++] = notice;
        else if (notice->allow)
            menu.unlisted++;
        else if (notice->kind != NOTICE_APPROVAL && menu.other_count < ROWS_MAX)
            menu.others[menu.other_count++] = notice;
    }
    return menu;
}

static void begin_screen(const TtyDialog *dialog, const char *run)
{
    tty_dialog_clear(dialog);
    tty_dialog_say(dialog, "Postern, run %s. The run cannot see or answer this.", run);
    tty_dialog_say(dialog, "%s", "");
}

static void draw(const TtyDialog *dialog, const Menu *menu)
{
    begin_screen(dialog, menu->run);
    unsigned number = 0;
    for (unsigned i = 0; i < menu->approval_count; i++)
        tty_dialog_say(dialog, "  %u  waits    %.200s", ++number,
                       json_get_text(menu->approvals[i], "what"));
    for (unsigned i = 0; i < menu->host_count; i++)
        tty_dialog_say(dialog, "  %u  blocked  %.300s", ++number, menu->hosts[i]->allow);
    if (menu->unlisted)
        tty_dialog_say(dialog, "     and %u more", menu->unlisted);
    if (number == 0)
        tty_dialog_say(dialog, "     No host waits to be allowed, and nothing to be approved.");
    for (unsigned i = menu->other_count; i-- > 0;) {
        g_autofree char *line = g_strdelimit(g_strdup(menu->others[i]->text), "\n", ' ');
        tty_dialog_say(dialog, "     note     %s", line);
    }
    tty_dialog_say(dialog, "%s", "");
    tty_dialog_say(dialog, "Type %sd (diff), s (sync) or nothing (back), and press Enter.",
                   number ? "a number, " : "");
    tty_dialog_say(dialog, "Ctrl-%c goes back too, and sends that key to the run.",
                   tty_keys_letter(dialog->keys->escape_key));
}

/* Leaves what a command printed on the screen until the user has read it. */
static void pause_for_user(TtyDialog *dialog)
{
    g_free(tty_dialog_ask(dialog, "Press Enter to go on. "));
}

static void decide_host(TtyDialog *dialog, const char *run, const Notice *notice)
{
    tty_dialog_page(dialog, "| ", span_of(notice->text), false);
    tty_dialog_say(dialog, "Allow %s?", notice->allow);
    g_autofree char *answer =
        tty_dialog_ask(dialog, "y (for this run), s (and save it in your config) or nothing: ");
    const char *const once[] = {"allow", "--", notice->allow, run, NULL};
    const char *const saved[] = {"allow", "--save", "--", notice->allow, run, NULL};
    bool saves = g_strcmp0(answer, "s") == 0;
    if (!saves && g_strcmp0(answer, "y") != 0)
        return;
    if (tty_dialog_run(dialog, saves ? saved : once))
        notice_board_remove(notice->allow);
    pause_for_user(dialog);
}

static void decide_approval(TtyDialog *dialog, const json_t *request)
{
    const char *id = json_get_text(request, "id"), *input = json_get_text(request, "input");
    g_autofree char *whole = g_strjoin("\n", json_get_text(request, "what"), input, NULL);
    tty_dialog_page(dialog, "| ", span_of(whole), false);
    if (json_get_integer(request, "bytes") > (json_int_t)strlen(input))
        tty_dialog_say(dialog, "Only the start of its %lld bytes is shown.",
                       json_get_integer(request, "bytes"));
    tty_dialog_say(dialog, "Approve %s?", id);
    g_autofree char *answer = tty_dialog_ask(dialog, "y (approve), n (deny) or nothing: ");
    bool approves = g_strcmp0(answer, "y") == 0;
    if (!approves && g_strcmp0(answer, "n") != 0)
        return;
    tty_dialog_run(dialog, (const char *const[]){approves ? "approve" : "deny", id, NULL});
    pause_for_user(dialog);
}

/* An answer that means nothing draws the menu again. */
static void act(TtyDialog *dialog, const Menu *menu, const char *answer)
{
    begin_screen(dialog, menu->run);
    guint64 number = 0;
    g_ascii_string_to_unsigned(answer, 10, 0, menu->approval_count + menu->host_count, &number,
                               NULL);
    if (number > menu->approval_count) {
        decide_host(dialog, menu->run, menu->hosts[number - menu->approval_count - 1]);
    } else if (number > 0) {
        decide_approval(dialog, menu->approvals[number - 1]);
    } else if (g_str_equal(answer, "d")) {
        tty_dialog_show_diff(dialog, menu->run);
        pause_for_user(dialog);
    } else if (g_str_equal(answer, "s")) {
        tty_dialog_run(dialog, (const char *const[]){"sync", menu->run, NULL});
        pause_for_user(dialog);
    }
}

void escape_prompt_show(TtyDialog *dialog, const char *state, const char *run)
{
    while (!dialog->has_ended) {
        g_auto(Menu) menu = gather(state, run);
        draw(dialog, &menu);
        g_autofree char *answer = tty_dialog_ask(dialog, "postern> ");
        if (!answer || !*answer || g_str_equal(answer, "q"))
            return;
        act(dialog, &menu, answer);
    }
}
