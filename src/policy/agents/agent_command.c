#include "policy/agents/agent_command.h"

#include "policy/agents/preset.h"

#define SESSION "{{session}}"
#define STARRED_OUT "********"

/* One argument of the agent: an option with its values, a subcommand, or any other word. */
typedef struct {
    char *const *words;
    size_t count;
    Span name;      /* the first word, up to an option's "=" */
    bool is_listed; /* the preset knows it */
    bool is_kept;
} Argument;

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1];
}

/* Finds `name` in a list of entries such as "--verbose", "-m|--model VALUE" and "--tools VALUE...".
 */
static const char *find_entry(const json_t *resume, const char *list, Span name)
{
    const json_t *entries = json_object_get(resume, list);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *entry = json_string_value(json_array_get(entries, i));
        for (Span rest = {entry, strcspn(entry, " ")}, each; span_take(&rest, '|', &each);)
            if (each.len == name.len && memcmp(each.data, name.data, name.len) == 0)
                return entry;
    }
    return NULL;
}

static Argument take_argument(const json_t *resume, char *const *words)
{
    Span name = {words[0], strcspn(words[0], is_option(words[0]) ? "=" : "")};
    const char *kept = find_entry(resume, "keep", name);
    const char *entry = kept ?: find_entry(resume, "once", name);
    size_t count = 1;
    if (entry && strchr(entry, ' ') && !words[0][name.len] && words[1]) {
        count++;
        while (g_str_has_suffix(entry, "...") && words[count] && !is_option(words[count]))
            count++;
    }
    return (Argument){words, count, name, entry != NULL, kept != NULL};
}

/* The agent is the first word, or else the package that a launcher such as npx runs. */
static size_t count_program_words(const json_t *preset, char *const *command)
{
    for (size_t i = 0; command[i]; i++) {
        g_autofree char *program = g_path_get_basename(command[i]);
        g_autofree char *package = preset_package_of(command[i]);
        if (!json_has_string(json_object_get(preset, "commands"), i ? package : program) &&
            !json_has_string(json_object_get(preset, "packages"), package))
            continue;
        /* `uvx --from aider-chat aider` names the agent twice. */
        bool is_named_again = i > 0 && command[i + 1] &&
                              json_has_string(json_object_get(preset, "commands"), command[i + 1]);
        return i == 0 || preset_has_launcher(command) ? i + 1 + is_named_again : 0;
    }
    return 0;
}

/* Some agents also take "latest", or a place in their own list, where an id could go. */
static const char *as_session(const char *word)
{
    return g_str_equal(word, "latest") || !word[strspn(word, G_CSET_DIGITS)] ? NULL : word;
}

AgentCommand agent_command_read(const json_t *preset, char *const *command)
{
    const json_t *resume = json_object_get(preset, "resume");
    AgentCommand read = {count_program_words(preset, command)};
    bool awaits_session = false;
    char *const *words = command + read.program_words;
    while (read.program_words > 0 && *words && !g_str_equal(*words, "--")) {
        Argument argument = take_argument(resume, words);
        const char *word = *words, *joined = word + argument.name.len;
        words += argument.count;
        if (find_entry(resume, "newest", argument.name)) {
            read.resumes = true;
            awaits_session = false;
        } else if (find_entry(resume, "by_id", argument.name) &&
                   (is_option(word) || !(read.prompt || read.resumes))) {
            read.resumes = true;
            read.session = *joined ? as_session(joined + 1) : NULL;
            /* An option's value comes next, while a subcommand's may follow other options. */
            awaits_session = !*joined && *words && !(is_option(word) && is_option(*words));
        } else if (argument.is_listed || word[0] == '-') {
            continue;
        } else if (awaits_session) {
            read.session = as_session(word);
            awaits_session = false;
        } else {
            read.prompt = word;
        }
    }
    if (read.program_words > 0 && *words)
        read.prompt = words[1] ?: read.prompt;
    return read;
}

static bool is_given_again(const json_t *resume, const Argument *argument, char *const *more)
{
    const char *entry = find_entry(resume, "keep", argument->name);
    for (Argument other; *more; more += other.count) {
        other = take_argument(resume, more);
        if (find_entry(resume, "keep", other.name) == entry)
            return true;
    }
    return false;
}

static void add_kept(GStrvBuilder *command, const json_t *resume, char *const *words,
                     const Resumption *resumption)
{
    for (Argument argument; *words && !g_str_equal(*words, "--"); words += argument.count) {
        argument = take_argument(resume, words);
        if (!argument.is_kept || is_given_again(resume, &argument, resumption->more))
            continue;
        bool held_secret = false;
        for (size_t i = 0; i < argument.count; i++)
            held_secret |= strstr(words[i], STARRED_OUT) != NULL;
        if (held_secret)
            g_ptr_array_add(resumption->dropped, span_dup(argument.name));
        for (size_t i = 0; !held_secret && i < argument.count; i++)
            g_strv_builder_add(command, words[i]);
    }
}

char **agent_command_resume(const json_t *preset, const Resumption *resumption)
{
    const json_t *resume = json_object_get(preset, "resume");
    const json_t *batch = resumption->has_terminal ? NULL : json_object_get(resume, "no_terminal");
    g_auto(GStrv) arguments = json_to_strv(batch ?: json_object_get(resume, "arguments"));
    const char *usual = json_string_value(json_array_get(json_object_get(preset, "commands"), 0));
    size_t program_words = count_program_words(preset, resumption->earlier);
    if ((!program_words && !usual) ||
        (!resumption->session && g_strv_contains((const char *const *)arguments, SESSION)))
        return NULL;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    for (size_t i = 0; i < program_words; i++)
        g_strv_builder_add(command, resumption->earlier[i]);
    if (program_words > 0)
        add_kept(command, resume, resumption->earlier + program_words, resumption);
    else
        g_strv_builder_add(command, usual);
    for (char **word = arguments; *word; word++)
        g_strv_builder_add(command, g_str_equal(*word, SESSION) ? resumption->session : *word);
    g_strv_builder_addv(command, (const char **)resumption->more);
    return g_strv_builder_end(command);
}
