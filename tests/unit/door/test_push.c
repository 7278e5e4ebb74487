#include "../base/rows.h"
#include "door/github/mask.h"
#include "door/pkt.h"
#include "door/push.h"

#define NONE "0000000000000000000000000000000000000000"
#define SOME "1234567890123456789012345678901234567890"

typedef struct {
    const char *name;
    const char *lines[3]; /* '|' stands for a NUL */
    const char *says;     /* NULL if it is taken; "" if it cannot be read */
} Row;

static const Row rows[] = {
    {"new", {NONE " " SOME " refs/heads/work| report-status side-band-64k"}},
    {"shallow", {"shallow " SOME "\n", SOME " " SOME " refs/heads/work|\n"}},
    {"probe", {NULL}},
    {"other", {NONE " " SOME " refs/heads/work2"}, "bound_branch"},
    {"twice", {NONE " " SOME " refs/heads/work", NONE " " SOME " refs/heads/work"}, "bound_branch"},
    {"deletion", {SOME " " NONE " refs/heads/work"}, "no_deletion"},
    {"tag", {NONE " " SOME " refs/tags/work"}, "no_tags"},
    {"certificate", {"push-cert|"}, ""},
    {"options", {NONE " " SOME " refs/heads/work|push-options"}, ""},
    {"short-id", {NONE " 1234 refs/heads/work"}, ""},
    {"line-in-ref", {NONE " " SOME " refs/heads/work\nok x"}, ""},
    {"late-shallow", {NONE " " SOME " refs/heads/work", "shallow " SOME}, ""},
};

static void check_split(const Row *row, Span bytes, size_t at)
{
    g_auto(PushHead) head = {0};
    Span pack = {0};
    PushEvent event = push_head_take(&head, (Span){bytes.data, at}, &pack);
    size_t later = bytes.len - at;
    if (event == PUSH_NEED_MORE) {
        event = push_head_take(&head, span_skip(bytes, at), &pack);
        later = 0;
    }
    g_assert_cmpint(event, ==, row->says && !*row->says ? PUSH_INVALID : PUSH_WHOLE);
    if (event == PUSH_INVALID)
        return;
    g_assert_cmpuint(pack.len + later, ==, strlen("PACK"));
    g_autoptr(GError) error = NULL;
    g_assert_cmpint(push_check(&head, "work", &error), ==, !row->says);
    if (row->says)
        assert_says(error, row->says);
}

static void check(const void *data)
{
    const Row *row = data;
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (const char *const *line = row->lines; *line; line++) {
        g_autofree char *text = g_strdelimit(g_strdup(*line), "|", '\0');
        pkt_write(bytes, (Span){text, strlen(*line)});
    }
    g_string_append(bytes, "0000PACK");
    for (size_t at = 0; at <= bytes->len; at++)
        check_split(row, span_of_string(bytes), at);
}

static void check_lengths(void)
{
    static const char *const invalid[] = {"0001", "0003", "fff1", "00g4", "+004", " 004"};
    for (size_t i = 0; i < G_N_ELEMENTS(invalid); i++) {
        Span in = span_of(invalid[i]), payload;
        g_assert_cmpint(pkt_take(&in, &payload), ==, PKT_INVALID);
    }
}

static void check_mask(void)
{
    const char *before = "{\"temp_clone_token\" : \"A\\\"B\", \"a\": [\"download_url\", \"x?y\"], "
                         "\"download_url\":\"u?token=C\", "
                         "\"temp_clone_token\":null,\"b\":\"\\\"download_url\\\":\\\"?z\"}";
    const char *after = "{\"temp_clone_token\" : \"****\", \"a\": [\"download_url\", \"x?y\"], "
                        "\"download_url\":\"u?*******\", "
                        "\"temp_clone_token\":null,\"b\":\"\\\"download_url\\\":\\\"?z\"}";
    for (size_t at = 0; at <= strlen(before); at++) {
        g_autofree char *text = g_strdup(before);
        Mask mask = {0};
        mask_apply(&mask, text, at);
        mask_apply(&mask, text + at, strlen(before) - at);
        g_assert_cmpstr(text, ==, after);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/push", rows, check);
    g_test_add_func("/lengths", check_lengths);
    g_test_add_func("/mask", check_mask);
    return g_test_run();
}
