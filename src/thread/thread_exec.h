/* Runs one command in a live thread, on this process's streams. See sandbox/init/exec_service.h. */
#pragma once

#include "state/output_log.h"
#include "thread/thread.h"

/* The thread's own log, with the command noted in it. */
OutputLog *thread_exec_open_log(const ThreadLine *line, const char *state, const char *id,
                                char *const *command, GError **error);

/* `line` has answered an "exec". Returns the command's status, or -1. */
int thread_exec(const ThreadLine *line, const char *id, char *const *command, OutputLog *log,
                GError **error);
