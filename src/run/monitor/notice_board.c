#include "run/monitor/notice_board.h"

#include "edge/network_counts.h"

#include <sys/eventfd.h>

typedef struct {
    Notice notice;
    bool is_read;
} Entry;

static struct {
    GMutex lock;
    bool is_open;
    int wake;
    GQueue entries;
    GHashTable *blocked; /* the hosts and rules that have been posted */
    char *alert;
} board;

static void notice_free(void *data)
{
    Notice *notice = data;
    g_free(notice->text);
    g_free(notice->allow);
    g_free(notice);
}

static void drop(GList *link)
{
    notice_free(link->data);
    g_queue_delete_link(&board.entries, link);
}

void notice_board_open(int wake)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&board.lock);
    board.is_open = true;
    board.wake = wake;
    board.blocked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void notice_board_close(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&board.lock);
    board.is_open = false;
    g_clear_pointer(&board.blocked, g_hash_table_unref);
    g_clear_pointer(&board.alert, g_free);
}

/* Takes `alert`. The lock is held. */
static void add(NoticeKind kind, const char *text, const char *allow, char *alert)
{
    unsigned count = 0;
    for (GList *link = board.entries.tail; link; link = link->prev)
        if (((const Notice *)link->data)->kind == kind && ++count == NOTICES_KEPT_MAX) {
            drop(link);
            break;
        }
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){{kind, g_strndup(text, NOTICE_BYTES_MAX), g_strdup(allow)}};
    g_queue_push_tail(&board.entries, entry);
    g_free(board.alert);
    board.alert = alert;
    eventfd_write(board.wake, 1);
}

bool notice_board_post(NoticeKind kind, const char *text)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&board.lock);
    if (board.is_open)
        add(kind, text, NULL,
            kind == NOTICE_APPROVAL ? g_strdup("an approval waits")
                                    : g_strndup(text, strcspn(text, "\n")));
    return board.is_open;
}

bool notice_board_post_blocked(const json_t *refusal)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&board.lock);
    const char *host = json_get_text(refusal, "host"), *allow = json_get_string(refusal, "allow");
    if (board.is_open && g_hash_table_size(board.blocked) < NETWORK_COUNTS_MAX &&
        g_hash_table_add(board.blocked, g_strdup(allow ?: host))) {
        g_autofree char *text =
            g_strdup_printf("blocked %s: %s", host, json_get_text(refusal, "message"));
        add(NOTICE_BLOCKED, text, allow, g_strconcat("blocked ", host, NULL));
    }
    return board.is_open;
}

char *notice_board_take_alert(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&board.lock);
    return g_steal_pointer(&board.alert);
}

GPtrArray *notice_board_read(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&board.lock);
    GPtrArray *copies = g_ptr_array_new_with_free_func(notice_free);
    for (GList *link = board.entries.head; link; link = link->next) {
        Entry *entry = link->data;
        Notice *copy = g_new(Notice, 1);
        *copy = (Notice){entry->notice.kind, g_strdup(entry->notice.text),
                         g_strdup(entry->notice.allow)};
        g_ptr_array_add(copies, copy);
        entry->is_read = true;
    }
    g_clear_pointer(&board.alert, g_free);
    return copies;
}

void notice_board_remove(const char *allow)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&board.lock);
    for (GList *link = board.entries.head; link; link = link->next)
        if (g_strcmp0(((const Notice *)link->data)->allow, allow) == 0) {
            drop(link);
            return;
        }
}

void notice_board_hand_over(const Observer *observer)
{
    g_mutex_lock(&board.lock);
    GQueue entries = board.entries;
    g_queue_init(&board.entries);
    g_mutex_unlock(&board.lock);
    for (Entry *entry; (entry = g_queue_pop_head(&entries)); notice_free(entry)) {
        NoticeKind kind = entry->notice.kind;
        if (!entry->is_read && (kind == NOTICE_INFO || kind == NOTICE_WARNING))
            observer_say(observer, kind, "%s", entry->notice.text);
    }
}
