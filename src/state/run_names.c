#include "state/run_names.h"

#include "base/fd.h"
#include "base/file.h"
#include "state/state.h"

#include <fcntl.h>
#include <sys/stat.h>

#define INDEX "names"

enum {
    PLAIN_TRIES = 8, /* after this many names that are taken, a made-up name gets a number */
    WORD_BYTES = 8,
};

static const char adjectives[][WORD_BYTES] = {
    "amber",  "bold",  "brave", "brief", "bright", "brisk",  "calm",   "clear", "clever", "cool",
    "coral",  "crisp", "deft",  "eager", "early",  "fair",   "fast",   "fine",  "firm",   "fresh",
    "glad",   "gold",  "grand", "green", "happy",  "hardy",  "jolly",  "keen",  "kind",   "light",
    "lively", "loyal", "lucky", "merry", "mild",   "neat",   "nimble", "noble", "plain",  "proud",
    "quick",  "quiet", "rapid", "ready", "shy",    "silver", "sleek",  "smart", "snug",   "steady",
    "still",  "stout", "sunny", "swift", "tall",   "tidy",   "vivid",  "warm",  "wise",   "witty",
};

static const char animals[][WORD_BYTES] = {
    "badger", "bear",  "beaver", "bison", "camel",  "crab",   "crane", "crow",  "deer",  "dove",
    "duck",   "eagle", "eel",    "elk",   "falcon", "ferret", "finch", "fox",   "frog",  "gecko",
    "goat",   "goose", "gull",   "hare",  "hawk",   "heron",  "horse", "ibis",  "koala", "lark",
    "lemur",  "lion",  "llama",  "lynx",  "mole",   "moose",  "moth",  "newt",  "otter", "owl",
    "panda",  "pike",  "puffin", "quail", "raven",  "robin",  "seal",  "shrew", "sloth", "stoat",
    "stork",  "swan",  "tapir",  "tiger", "toad",   "trout",  "vole",  "whale", "wolf",  "wren",
};

bool run_name_check(const char *name, GError **error)
{
    /* The last two are values of the switch --continue. */
    static const char *const reserved[] = {"last", "true", "false"};
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.");
    if (!g_ascii_isalpha(name[0]) || name[length] || length > RUN_NAME_BYTES_MAX)
        return fail(error,
                    "a name begins with a letter, and has at most %d letters, digits, dashes, "
                    "underscores and dots",
                    RUN_NAME_BYTES_MAX);
    for (size_t i = 0; i < G_N_ELEMENTS(reserved); i++)
        if (g_ascii_strcasecmp(name, reserved[i]) == 0)
            return fail(error, "\"%s\" has a meaning of its own; choose another name", reserved[i]);
    return true;
}

char *run_name_find(const char *state, const char *name)
{
    g_autofree char *entries = g_build_filename(INDEX, name, NULL);
    g_auto(GStrv) ids = run_name_check(name, NULL) ? state_list(state, entries) : NULL;
    for (char **id = ids; id && *id; id++) {
        g_autofree char *dir = state_run_path(state, *id, NULL);
        if (access(dir, F_OK) == 0)
            return g_strdup(*id);
    }
    return NULL;
}

bool run_name_check_free(const char *state, const char *name, GError **error)
{
    g_autofree char *id = run_name_find(state, name);
    return !id || fail(error,
                       "run %s is already called %s\n"
                       "choose another name, or go on from that run with --continue=%s",
                       id, name, name);
}

static char *make_up_name(const char *state)
{
    for (guint32 tries = 0;; tries++) {
        guint32 dice = g_random_int();
        GString *name = g_string_new(adjectives[dice % G_N_ELEMENTS(adjectives)]);
        dice /= G_N_ELEMENTS(adjectives);
        g_string_append_printf(name, "-%s", animals[dice % G_N_ELEMENTS(animals)]);
        if (tries >= PLAIN_TRIES)
            g_string_append_printf(name, "-%u", 2 + g_random_int() % (tries * tries));
        if (run_name_check_free(state, name->str, NULL))
            return g_string_free(name, FALSE);
        g_string_free(name, TRUE);
    }
}

static int lock_index(const char *state, GError **error)
{
    g_autofree char *index = g_build_filename(state, INDEX, NULL);
    return file_make_dirs(index, error) ? file_lock(index, LOCK_EX, error) : -1;
}

char *run_name_give(const char *state, const char *id, const char *wanted, const char *inherited,
                    GError **error)
{
    AUTO_CLOSE int index = lock_index(state, error);
    bool is_new = wanted && g_strcmp0(wanted, inherited) != 0;
    if (index < 0 || (is_new && !run_name_check_free(state, wanted, error)))
        return NULL;
    g_autofree char *name = g_strdup(wanted ?: inherited) ?: make_up_name(state);
    if (!run_name_check(name, error))
        return NULL;
    g_autofree char *entry = g_build_filename(name, id, NULL);
    mkdirat(index, name, 0700);
    AUTO_CLOSE int fd = open_beneath(index, entry, O_WRONLY | O_CREAT, error);
    return fd < 0 ? NULL : g_steal_pointer(&name);
}

void run_name_forget(const char *state, const char *id, const char *name)
{
    AUTO_CLOSE int index = name && run_name_check(name, NULL) ? lock_index(state, NULL) : -1;
    if (index < 0)
        return;
    g_autofree char *entry = g_build_filename(name, id, NULL);
    unlinkat(index, entry, 0);
    unlinkat(index, name, AT_REMOVEDIR);
}
