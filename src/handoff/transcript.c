#include "handoff/transcript.h"

const TranscriptFormat *const transcript_formats[] = {&transcript_claude, &transcript_codex, NULL};

bool transcript_read_head(Span text, TranscriptHead *head, GError **error)
{
    g_auto(JsonLines) lines = {text};
    while (!head->format && json_lines_next(&lines))
        for (const TranscriptFormat *const *format = transcript_formats; *format && !head->format;
             format++)
            if ((*format)->read_head(lines.entry, head))
                head->format = *format;
    return json_lines_finish(&lines, error);
}

void transcript_head_clear(TranscriptHead *head)
{
    g_free(head->session);
    g_free(head->cwd);
    g_free(head->base);
    *head = (TranscriptHead){0};
}

bool transcript_read(const TranscriptFormat *format, Span text, GPtrArray *conversation,
                     bool *lacks_start, GError **error)
{
    g_auto(JsonLines) lines = {text};
    if (!format->read(&lines, conversation))
        *lacks_start = true;
    return json_lines_finish(&lines, error);
}
