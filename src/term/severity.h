/* How serious a finding of `postern review` is, for the code that prints reviews. */
#pragma once

/* In the order of CONFIG_SEVERITIES, which has their names. */
typedef enum {
    SEVERITY_INFO,
    SEVERITY_LOW,
    SEVERITY_MEDIUM,
    SEVERITY_HIGH,
    SEVERITY_CRITICAL,
} Severity;

/* Returns the severity called `name`, or SEVERITY_INFO if `name` is unknown. */
Severity severity_named(const char *name);
