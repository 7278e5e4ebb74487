/* Explains a failure that the sandbox may have caused, where no limit ended the run: a full /tmp,
 * a thread that could not start, or a refused system call. A full tmpfs is measured. The kernel
 * does not report the others, so they are recognised by the messages at the end of a failed
 * command's output. That output is untrusted, and only chooses among fixed sentences. */
#pragma once

#include "run/context.h"
#include "sandbox/sandbox.h"

/* Sets the record's `obstacles`. Call this once it has `command_exit_code` and `limit_reached`. */
void obstacles_record(const Run *run, const Sandbox *sandbox);
