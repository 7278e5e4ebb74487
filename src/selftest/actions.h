/* `postern-selftest act NAME ARGUMENT...`: the steps of a probe that a shell cannot take. */
#pragma once

/* A shell's status for a command that it cannot run. The judge takes it as no attempt. */
enum {
    ACTION_NOT_TRIED = 126
};

/* The exit status: 0 if it worked, 1 if the system refused, or ACTION_NOT_TRIED. */
int action_perform(char **words);
