/* Vectorscan finds the keywords of all rules in one pass. Where one starts, PCRE2 tries that rule's
 * pattern, anchored. Each encoding is a view: a decoded copy that is searched the same way. */
#include "gate/secrets/scanner.h"

#include "base/secret.h"
#include "base/values.h"
#include "gate/secrets/checks.h"
#include "gate/secrets/decode.h"
#include "gate/secrets/keywords.h"

enum {
    RETRY_BYTES = 128
};

struct Scanner {
    hs_database_t *database;
    hs_scratch_t *scratch;
    pcre2_code **patterns; /* by rule; compiled when first needed */
    size_t *resume;        /* by rule: its keywords before this place have been dealt with */
    pcre2_match_data *match;
    const GPtrArray *secrets;
    GPtrArray *secret_labels;
    Values *values;
    GString *views[SCANNER_NESTING_MAX];
};

/* Of two that start at one place, the one of the lower rank is reported. */
typedef enum {
    RANK_VALUE,
    RANK_RULE,
    RANK_GENERIC,
} Rank;

typedef struct {
    ScanHit hit;
    Rank rank;
} Found;

typedef struct {
    Scanner *scanner;
    GArray *found;
    GStringChunk *copies; /* of the secrets in `found`; made when first needed */
    Span bytes;           /* the view at hand */
} Search;

Scanner *scanner_new(const GPtrArray *secrets, GError **error)
{
    g_autoptr(Scanner) scanner = g_new0(Scanner, 1);
    scanner->patterns = g_new0(pcre2_code *, secret_rule_count);
    scanner->resume = g_new0(size_t, secret_rule_count);
    scanner->match = pcre2_match_data_create(1, NULL);
    scanner->secrets = secrets;
    scanner->values = values_new(secrets, false);
    scanner->secret_labels = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; secrets && i < secrets->len; i++)
        g_ptr_array_add(scanner->secret_labels,
                        g_strconcat("the value of ", secret_name(secrets->pdata[i]), NULL));
    for (size_t i = 0; i < SCANNER_NESTING_MAX; i++)
        scanner->views[i] = g_string_new(NULL);

    hs_error_t code = hs_deserialize_database((const char *)secret_database, secret_database_len,
                                              &scanner->database);
#ifdef VECTORSCAN_IS_SHARED
    /* The library has been upgraded since the build. */
    if (code == HS_DB_VERSION_ERROR) {
        scanner->database = keywords_compile(secret_keywords, secret_keyword_count, error);
        if (!scanner->database)
            return NULL;
        code = HS_SUCCESS;
    }
#endif
    if (code == HS_SUCCESS)
        code = hs_alloc_scratch(scanner->database, &scanner->scratch);
    if (code != HS_SUCCESS) {
        error_set(error, "cannot start the secret scanner: Vectorscan error %d", code);
        return NULL;
    }
    return g_steal_pointer(&scanner);
}

void scanner_free(Scanner *scanner)
{
    for (size_t i = 0; i < secret_rule_count; i++)
        pcre2_code_free(scanner->patterns[i]);
    for (size_t i = 0; i < SCANNER_NESTING_MAX; i++)
        g_string_free(scanner->views[i], TRUE);
    g_free(scanner->patterns);
    g_free(scanner->resume);
    pcre2_match_data_free(scanner->match);
    hs_free_scratch(scanner->scratch);
    hs_free_database(scanner->database);
    values_free(scanner->values);
    g_ptr_array_unref(scanner->secret_labels);
    g_free(scanner);
}

static const pcre2_code *rule_pattern(Scanner *scanner, size_t rule)
{
    int code;
    size_t offset;
    if (!scanner->patterns[rule])
        scanner->patterns[rule] =
            pcre2_compile((PCRE2_SPTR)secret_rules[rule].pattern, PCRE2_ZERO_TERMINATED,
                          RULE_PATTERN_OPTIONS, &code, &offset, NULL);
    return scanner->patterns[rule];
}

/* Non-zero ends the scan, as a failure. */
static int confirm(unsigned id, unsigned long long from G_GNUC_UNUSED, unsigned long long to,
                   unsigned flags G_GNUC_UNUSED, void *data)
{
    Search *search = data;
    Scanner *scanner = search->scanner;
    const SecretKeyword *keyword = &secret_keywords[id];
    size_t *resume = &scanner->resume[keyword->rule];
    if (to - keyword->len < *resume)
        return 0;
    int result = pcre2_match(rule_pattern(scanner, keyword->rule), (PCRE2_SPTR)search->bytes.data,
                             search->bytes.len, to - keyword->len, 0, scanner->match, NULL);
    if (result < 0)
        return result != PCRE2_ERROR_NOMATCH;

    const size_t *range = pcre2_get_ovector_pointer(scanner->match);
    const SecretRule *rule = &secret_rules[keyword->rule];
    Span secret = {search->bytes.data + range[0], range[1] - range[0]};
    if (check_entropy(secret) < rule->entropy || check_stand_in(secret) ||
        (rule->check && !rule->check(secret))) {
        /* A keyword that is repeated must not have a long match read again each time. */
        *resume = range[1] - MIN(range[1], RETRY_BYTES);
        return 0;
    }
    *resume = range[1];
    search->copies = search->copies ?: g_string_chunk_new(4096);
    secret.data = g_string_chunk_insert_len(search->copies, secret.data, (gssize)secret.len);
    Found found = {{rule->what, secret, .start = range[0], .end = range[1]},
                   rule->generic ? RANK_GENERIC : RANK_RULE};
    g_array_append_val(search->found, found);
    return 0;
}

static void find_values(const Search *search)
{
    const Scanner *scanner = search->scanner;
    if (scanner->secret_labels->len == 0)
        return;
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(ValueMatch));
    values_find(scanner->values, search->bytes, matches);
    for (guint i = 0; i < matches->len; i++) {
        const ValueMatch *match = &g_array_index(matches, ValueMatch, i);
        Found found = {{scanner->secret_labels->pdata[match->secret],
                        secret_reveal(scanner->secrets->pdata[match->secret]),
                        .start = match->start, .end = match->end},
                       RANK_VALUE};
        g_array_append_val(search->found, found);
    }
}

/* Makes the places from `first` on, which are in a view of `bytes`, places in `bytes`. Secrets are
 * rare, so only now is the view made with its origins. */
static void trace_back(const Search *search, guint first, ViewKind kind, Span bytes, GString *view)
{
    g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(guint32));
    decode_view(kind, bytes, view, origins);
    for (guint i = first; i < search->found->len; i++) {
        ScanHit *hit = &g_array_index(search->found, Found, i).hit;
        hit->start = g_array_index(origins, guint32, hit->start);
        size_t end = g_array_index(origins, guint32, MIN(hit->end, origins->len - 1));
        hit->end = MAX(end, hit->start + 1);
    }
}

static bool search_view(Search *search, Span bytes, size_t depth)
{
    Scanner *scanner = search->scanner;
    if (bytes.len == 0)
        return true;
    search->bytes = bytes;
    memset(scanner->resume, 0, secret_rule_count * sizeof *scanner->resume);
    if (bytes.len > UINT_MAX || hs_scan(scanner->database, bytes.data, (unsigned)bytes.len, 0,
                                        scanner->scratch, confirm, search) != HS_SUCCESS)
        return false;
    find_values(search);

    for (ViewKind kind = 0; depth < SCANNER_NESTING_MAX && kind < VIEW_COUNT; kind++) {
        GString *view = scanner->views[depth];
        guint first = search->found->len;
        decode_view(kind, bytes, view, NULL);
        if (!search_view(search, span_of_string(view), depth + 1))
            return false;
        if (search->found->len > first)
            trace_back(search, first, kind, bytes, view);
    }
    return true;
}

static int compare_found(gconstpointer a, gconstpointer b)
{
    const Found *left = a;
    const Found *right = b;
    if (left->hit.start != right->hit.start)
        return left->hit.start < right->hit.start ? -1 : 1;
    return (int)left->rank - (int)right->rank;
}

/* One secret can show in several views, and to several rules. The sort is stable, so the least
 * decoded comes first. */
static void drop_repeats(GArray *all)
{
    g_array_sort(all, compare_found);
    guint count = 0;
    for (guint i = 0; i < all->len; i++) {
        const Found *found = &g_array_index(all, Found, i);
        Found *last = count ? &g_array_index(all, Found, count - 1) : NULL;
        bool overlaps = last && found->hit.start < last->hit.end;
        if (overlaps && (found->hit.start == last->hit.start || found->rank == RANK_GENERIC ||
                         (found->rank == RANK_VALUE && found->hit.what == last->hit.what)))
            last->hit.end = MAX(last->hit.end, found->hit.end);
        else
            g_array_index(all, Found, count++) = *found;
    }
    g_array_set_size(all, count);
}

static void advance(ScanWindow *window, size_t to)
{
    const char *end = window->bytes.data + to;
    for (const char *at = window->bytes.data + window->start;
         (at = memchr(at, '\n', (size_t)(end - at))); at++)
        window->line++;
    window->start = to;
}

bool scanner_scan_window(Scanner *scanner, ScanWindow *window, ScanVisit *visit, void *data,
                         GError **error)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Found));
    Search search = {scanner, found};
    bool done = search_view(&search, window->bytes, 0);
    g_autoptr(GStringChunk) copies G_GNUC_UNUSED = search.copies;
    if (!done)
        return fail(error, "the secret scanner could not finish");

    drop_repeats(found);
    for (guint i = 0; i < found->len; i++) {
        ScanHit *hit = &g_array_index(found, Found, i).hit;
        if (hit->start < window->start || hit->start >= window->end)
            continue;
        advance(window, hit->start);
        hit->line = window->line;
        visit(hit, data);
    }
    if (window->end < window->bytes.len)
        advance(window, window->end);
    return true;
}

typedef struct {
    ScanVisit *visit;
    void *data;
    size_t offset;
} Shift;

static void visit_shifted(const ScanHit *hit, void *data)
{
    const Shift *shift = data;
    ScanHit shifted = *hit;
    shifted.start += shift->offset;
    shifted.end += shift->offset;
    shift->visit(&shifted, shift->data);
}

bool scanner_scan(Scanner *scanner, Span bytes, ScanVisit *visit, void *data, GError **error)
{
    size_t margin = scanner->secret_labels->len ? VALUE_SPREAD_MAX : SCANNER_MARGIN_BYTES;
    size_t line = 1;
    for (size_t start = 0; start < bytes.len; start += SCANNER_WINDOW_BYTES) {
        size_t from = start - MIN(start, margin);
        size_t end = MIN(start + SCANNER_WINDOW_BYTES, bytes.len);
        ScanWindow window = {{bytes.data + from, MIN(end + margin, bytes.len) - from},
                             start - from,
                             end - from,
                             line};
        if (!scanner_scan_window(scanner, &window, visit_shifted, &(Shift){visit, data, from},
                                 error))
            return false;
        line = window.line;
    }
    return true;
}

static void hide(const ScanHit *hit, void *hidden)
{
    memset((char *)hidden + hit->start, 1, hit->end - hit->start);
}

GString *scanner_redact(Scanner *scanner, Span text)
{
    g_autofree char *hidden = g_malloc0(text.len + 1);
    if (!scanner_scan(scanner, text, hide, hidden, NULL))
        memset(hidden, 1, text.len);
    GString *shown = g_string_sized_new(text.len);
    for (size_t i = 0; i < text.len; i++) {
        if (!hidden[i])
            g_string_append_c(shown, text.data[i]);
        else if (!hidden[i + 1])
            g_string_append(shown, "[redacted]");
    }
    return shown;
}
