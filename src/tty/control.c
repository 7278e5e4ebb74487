#include "tty/control.h"

bool tty_control_parse(Span body, TtyControl *control)
{
    *control = (TtyControl){0};
    const char *at = body.data, *end = at + body.len;
    if (at < end && *at >= '<' && *at <= '?')
        control->prefix = *at++;
    const char *first = at;
    while (at < end && *at >= '0' && *at <= ';')
        at++;
    control->parameters = (Span){first, (size_t)(at - first)};
    if (at < end && *at >= ' ' && *at <= '/')
        control->intermediate = *at++;
    if (at + 1 != end || *at < '@' || *at > '~')
        return false;
    control->final = *at;
    return true;
}

unsigned tty_control_count(const TtyControl *control)
{
    unsigned count = control->parameters.len > 0;
    for (size_t i = 0; i < control->parameters.len; i++)
        count += control->parameters.data[i] == ';';
    return count;
}

static Span field_at(Span text, char separator, unsigned index)
{
    Span field = {0};
    for (unsigned i = 0; i <= index; i++)
        if (!span_take(&text, separator, &field))
            return (Span){0};
    return field;
}

unsigned tty_control_part(const TtyControl *control, unsigned index, unsigned part)
{
    Span digits = field_at(field_at(control->parameters, ';', index), ':', part);
    unsigned number = 0;
    for (size_t i = 0; i < digits.len; i++)
        number = MIN(number * 10 + (unsigned)(digits.data[i] - '0'), TTY_NUMBER_MAX);
    return number;
}

unsigned tty_control_number(const TtyControl *control, unsigned index)
{
    return tty_control_part(control, index, 0);
}
