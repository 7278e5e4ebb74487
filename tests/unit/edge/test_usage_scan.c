#include "../base/rows.h"
#include "edge/agent/usage_scan.h"

/* In `text`, ' stands for a double quote. */
typedef struct {
    const char *name;
    const char *text;
    Tokens tokens;
    bool is_final;
} Row;

#define ANTHROPIC_START                                                                   \
    "event: message_start\r\ndata: {'message':{'content':[],'usage':{'input_tokens':25,"  \
    "'cache_creation_input_tokens':100,'cache_read_input_tokens':1000,'cache_creation':{" \
    "'ephemeral_5m_input_tokens':100},'output_tokens':1}}}\r\n\r\n"

static const Row rows[] = {
    {"anthropic-stream",
     ANTHROPIC_START "event: message_delta\ndata: {'usage':{'input_tokens':25,'output_tokens':15}}",
     {1125, 1000, 15},
     true},
    {"anthropic-cut-short", ANTHROPIC_START, {1125, 1000, 1}, false},
    {"anthropic-compaction",
     ANTHROPIC_START
     "data: {'usage':{'input_tokens':25,'output_tokens':15,'iterations':["
     "{'type':'compaction','input_tokens':180,'cache_read_input_tokens':2000,'output_tokens':35},"
     "{'type':'message','input_tokens':25,'cache_creation_input_tokens':100,"
     "'cache_read_input_tokens':1000,'output_tokens':15}]}}",
     {3305, 3000, 50},
     true},
    {"iterations-repeated",
     "{'message':{'usage':{'iterations':[{'input_tokens':10},{'input_tokens':21}]}}}"
     "{'usage':{'iterations':[{'input_tokens':10},{'input_tokens':21,'output_tokens':4}]}}",
     {31, 0, 4},
     true},
    {"iterations-elsewhere", "{'iterations':[{'output_tokens':9}]}", {0}, false},
    {"responses",
     "{'response':{'usage':null}}{'response':{'usage':{'input_tokens':90,'input_tokens_details':{"
     "'cached_tokens':64},'output_tokens':9,'output_tokens_details':{'reasoning_tokens':5}}}}",
     {90, 64, 9},
     true},
    {"chat",
     "data: {'usage':null}\n\ndata: "
     "{'choices':[],'usage':{'prompt_tokens':12,'completion_tokens':3,"
     "'prompt_tokens_details':{'cached_tokens':2},'cost':0.25}}\n\ndata: [DONE]\n\n",
     {12, 2, 3},
     true},
    {"gemini-array-with-running-totals",
     "[{\n 'usageMetadata': {\n  'promptTokenCount': 8,\n  'candidatesTokenCount': 2\n }\n},\n"
     "{'usageMetadata':{'promptTokenCount':8,'candidatesTokenCount':20,'thoughtsTokenCount':7,"
     "'cachedContentTokenCount':4,'promptTokensDetails':[{'tokenCount':8}]}}]",
     {8, 4, 27},
     true},
    {"in-a-string", "{'text':'\\\\\\'usage\\':{\\'output_tokens\\':9} }'}", {0}, false},
    {"in-a-tools-input", "{'content':[{'input':{'usage':{'output_tokens':9}}}]}", {0}, false},
    {"in-echoed-metadata", "{'response':{'metadata':{'usage':{'output_tokens':9}}}}", {0}, false},
    {"after-a-backslash", "{'text':'\\\\','usage':{'output_tokens':9}}", {0, 0, 9}, true},
    {"after-a-comment", ": it's {'odd\n\ndata: {'usage':{'output_tokens':9}}", {0, 0, 9}, true},
    {"after-deep-nesting",
     "{'a':[[[[[[[{'b':1}]]]]]]],'usage':{'output_tokens':9}}",
     {0, 0, 9},
     true},
    {"a-longer-key", "{'usage':{'output_tokens_and_then_a_great_deal_more':9}}", {0}, false},
    {"negative", "{'usage':{'output_tokens':-9}}", {0}, false},
    {"huge", "{'usage':{'output_tokens':99999999999999999999999}}", {0, 0, 1000000000}, true},
};

static void feed(UsageScan *scan, Span piece)
{
    while (piece.len > 0)
        usage_scan_take(scan, &piece);
}

static void check(const void *data)
{
    const Row *row = data;
    g_autofree char *text = g_strdelimit(g_strdup(row->text), "'", '"');
    for (size_t split = 0; split <= strlen(text); split++) {
        UsageScan scan = {0};
        feed(&scan, (Span){text, split});
        feed(&scan, span_of(text + split));
        Tokens tokens = usage_scan_tokens(&scan);
        g_assert_cmpuint(tokens.input, ==, row->tokens.input);
        g_assert_cmpuint(tokens.cached, ==, row->tokens.cached);
        g_assert_cmpuint(tokens.output, ==, row->tokens.output);
        g_assert_cmpint(scan.is_final, ==, row->is_final);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/usage", rows, check);
    return g_test_run();
}
