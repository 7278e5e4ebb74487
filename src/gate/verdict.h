/* The verdicts of the gate and of the secret scanner, and their names in a JSON report. */
#pragma once

typedef enum {
    GATE_ERROR,  /* the check could not finish */
    GATE_REFUSE, /* there is at least one finding */
    GATE_EMPTY,  /* nothing has changed */
    GATE_PASS,
} GateVerdict;

static inline const char *gate_verdict_name(GateVerdict verdict)
{
    static const char *const names[] = {[GATE_ERROR] = "error",
                                        [GATE_REFUSE] = "refuse",
                                        [GATE_EMPTY] = "empty",
                                        [GATE_PASS] = "pass"};
    return names[verdict];
}
