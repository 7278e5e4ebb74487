#include "edge/agent/usage_scan.h"

/* What a key means. The counters come first, so that they index `counters`. */
enum {
    OTHER,
    PROMPT,
    TOOL_PROMPT,
    CACHE_WRITE, /* Anthropic counts these two beside the prompt */
    CACHE_READ,
    CACHED, /* the others count these within it */
    OUTPUT,
    THOUGHTS,
    TEXT,
    /* These also name the kinds of object that `places` holds. */
    TOP,
    OPENING,
    RESPONSE,
    USAGE,
    DETAILS,
    ITERATIONS, /* Anthropic's list, whose sum also has what a compaction or an advisor used */
    ITERATION,
};
G_STATIC_ASSERT((int)TEXT == USAGE_COUNTERS);

#define COUNT_MAX UINT64_C(1000000000)

// clang-format off
#define KEY(text, meaning) {text, sizeof(text) - 1, meaning}
// clang-format on

static const struct {
    const char *text;
    size_t len;
    uint8_t meaning;
} keys[] = {
    KEY("message", OPENING),
    KEY("response", RESPONSE),
    KEY("usage", USAGE),
    KEY("usageMetadata", USAGE),
    KEY("input_tokens_details", DETAILS),
    KEY("prompt_tokens_details", DETAILS),
    KEY("iterations", ITERATIONS),
    KEY("input_tokens", PROMPT),
    KEY("prompt_tokens", PROMPT),
    KEY("promptTokenCount", PROMPT),
    KEY("toolUsePromptTokenCount", TOOL_PROMPT),
    KEY("cache_creation_input_tokens", CACHE_WRITE),
    KEY("cache_read_input_tokens", CACHE_READ),
    KEY("cached_tokens", CACHED),
    KEY("cachedContentTokenCount", CACHED),
    KEY("output_tokens", OUTPUT),
    KEY("completion_tokens", OUTPUT),
    KEY("candidatesTokenCount", OUTPUT),
    KEY("thoughtsTokenCount", THOUGHTS),
    KEY("text", TEXT),
    KEY("delta", TEXT),
    KEY("content", TEXT),
    KEY("thinking", TEXT),
    KEY("arguments", TEXT),
    KEY("partial_json", TEXT),
};

static uint8_t meaning_of_string(const UsageScan *scan)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].len == scan->string_len && !memcmp(keys[i].text, scan->string, keys[i].len))
            return keys[i].meaning;
    return OTHER;
}

static uint8_t place_of(const UsageScan *scan)
{
    return scan->depth < USAGE_DEPTH_MAX ? scan->places[scan->depth] : OTHER;
}

static void open_value(UsageScan *scan)
{
    uint8_t here = place_of(scan);
    uint8_t key = here == ITERATIONS ? ITERATION : scan->key;
    bool leads_on = ((key == OPENING || key == RESPONSE) && here == TOP) ||
                    (key == USAGE && here >= TOP && here < USAGE) ||
                    ((key == DETAILS || key == ITERATIONS) && here == USAGE) || key == ITERATION;
    if (leads_on && key == ITERATIONS)
        memset(scan->sums, 0, sizeof scan->sums);
    if (++scan->depth < USAGE_DEPTH_MAX)
        scan->places[scan->depth] = leads_on ? key : OTHER;
    if (scan->depth == 1)
        scan->places[1] = TOP;
    scan->key = OTHER;
}

static void take_digit(UsageScan *scan, char digit)
{
    uint8_t here = place_of(scan);
    uint8_t key = scan->key;
    if (key == OTHER || key >= TEXT ||
        !(here == USAGE || here == ITERATION || (here == DETAILS && key == CACHED)))
        return;
    uint64_t before = scan->number;
    scan->number = MIN(before * 10 + (uint64_t)(digit - '0'), COUNT_MAX);
    if (here == ITERATION)
        scan->sums[key] = MIN(scan->sums[key] + scan->number - before, COUNT_MAX);
    scan->counters[key] =
        MAX(scan->counters[key], here == ITERATION ? scan->sums[key] : scan->number);
    scan->is_final |= key == OUTPUT && scan->places[2] != OPENING;
}

static size_t take_string(UsageScan *scan, Span in)
{
    size_t len = 0;
    bool escaped = scan->escaped;
    for (; len < in.len && in.data[len] != '\n' && (escaped || in.data[len] != '"'); len++)
        escaped = !escaped && in.data[len] == '\\';
    scan->escaped = escaped;
    if (scan->string_len + len <= USAGE_KEY_BYTES_MAX)
        memcpy(scan->string + scan->string_len, in.data, len);
    scan->string_len += len;
    scan->text_bytes += scan->key == TEXT ? len : 0;
    if (len == in.len)
        return len;
    scan->in_string = scan->escaped = false;
    /* No JSON string spans lines, so this was not JSON: start afresh with the next event. */
    if (in.data[len] == '\n')
        scan->depth = 0;
    return len + 1;
}

/* True at the end of an outermost object. */
static bool take_byte(UsageScan *scan, char byte)
{
    if (scan->depth == 0 && byte != '{')
        return false;
    if (g_ascii_isdigit(byte)) {
        take_digit(scan, byte);
    } else if (byte == '"') {
        scan->in_string = true;
        scan->string_len = 0;
    } else if (byte == ':') {
        scan->key = meaning_of_string(scan);
        scan->number = 0;
    } else if (byte == '{' || byte == '[') {
        open_value(scan);
    } else if (!g_ascii_isspace(byte)) {
        scan->key = OTHER;
        return (byte == '}' || byte == ']') && --scan->depth == 0;
    }
    return false;
}

bool usage_scan_take(UsageScan *scan, Span *in)
{
    size_t at = 0;
    bool ended = false;
    while (at < in->len && !ended) {
        if (scan->in_string)
            at += take_string(scan, span_skip(*in, at));
        else
            ended = take_byte(scan, in->data[at++]);
    }
    *in = span_skip(*in, at);
    return ended;
}

Tokens usage_scan_tokens(const UsageScan *scan)
{
    const uint64_t *n = scan->counters;
    return (Tokens){.input = n[PROMPT] + n[TOOL_PROMPT] + n[CACHE_WRITE] + n[CACHE_READ],
                    .cached = MAX(n[CACHE_READ], n[CACHED]),
                    .output = n[OUTPUT] + n[THOUGHTS]};
}
