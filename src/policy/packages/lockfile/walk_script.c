/* The scanners for Gradle and Ruby build scripts; see walk.h. The scripts are never run: only their
 * string literals are reported. No syntax error is reported either, since a scanner this small
 * would misjudge valid code. */
#include "policy/packages/lockfile/cut.h"
#include "policy/packages/lockfile/walk.h"

typedef struct {
    const char *comment;
    const char *passed_over[3][2]; /* from and to: long comments and long strings */
} Language;

static bool pass_over(Walk *walk, const Language *language)
{
    for (size_t i = 0; i < G_N_ELEMENTS(language->passed_over); i++) {
        const char *const *ends = language->passed_over[i];
        if (ends[0] && cut_prefix(&walk->rest, ends[0])) {
            walk_through(walk, ends[1], NULL);
            return true;
        }
    }
    return false;
}

static bool take_literal(Walk *walk, Span word)
{
    const char stops[] = {*walk_take(walk, 1).data, '\\', '\n', '\0'};
    const char *start = walk->rest.data;
    for (walk_until(walk, stops); walk_peek(walk) == '\\'; walk_until(walk, stops))
        walk_take(walk, MIN(walk->rest.len, 2U));
    Span text = {start, (size_t)(walk->rest.data - start)};
    return !walk_accept(walk, stops[0]) || walk_report(walk, word, text);
}

static bool walk_script(Walk *walk, const Language *language)
{
    Span word = walk_take(walk, 0);
    for (walk_space(walk, language->comment); walk->rest.len > 0;
         walk_space(walk, language->comment)) {
        char next = walk_peek(walk);
        if (g_ascii_isalnum(next)) {
            word = cut_word(&walk->rest, "_");
        } else if (pass_over(walk, language)) {
            continue;
        } else if (next == '"' || next == '\'') {
            if (!take_literal(walk, word))
                return false;
        } else {
            if (next == '{' && !walk_push(walk, word))
                return false;
            walk->depth -= next == '}' && walk->depth > 0;
            walk_take(walk, 1);
        }
    }
    return true;
}

bool walk_gradle(Walk *walk)
{
    return walk_script(walk,
                       &(Language){"//", {{"/*", "*/"}, {"\"\"\"", "\"\"\""}, {"'''", "'''"}}});
}

bool walk_ruby(Walk *walk)
{
    return walk_script(walk, &(Language){"#", {{"=begin", "\n=end"}}});
}
