/* The command `postern-selftest act NAME ARGUMENT...`. The selftest's probes are shell scripts, and
 * they call this for the steps that a shell cannot take, such as opening a TLS connection, reading
 * the kernel keyring or leaving a daemon behind. */
#pragma once

/* The status that a shell gives for a command that it cannot run. The selftest counts a probe that
 * ends with it as an error, and not as blocked. */
enum {
    ACTION_NOT_TRIED = 126
};

/* Performs the action words[0], with the other words as its arguments. Exits with 0 if it worked,
 * and 1 if the system refused it. Returns ACTION_NOT_TRIED if there is no such action. */
int action_perform(char **words);
