/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
#pragma once

#include "term/command.h"

int command_run(char ***argv);
int command_thread(char ***argv);
int command_repo(char ***argv);
int command_gc(char ***argv);
int command_ls(char ***argv);
int command_show(char ***argv);
int command_log(char ***argv);
int command_diff(char ***argv);
int command_apply(char ***argv);
int command_export(char ***argv);
int command_undo(char ***argv);
int command_publish(char ***argv);
int command_credential(char ***argv);
int command_recover(char ***argv);
int command_rm(char ***argv);
int command_connection(char ***argv);
int command_secret(char ***argv);
int command_mcp(char ***argv);
int command_approve(char ***argv);
int command_deny(char ***argv);
int command_policy(char ***argv);
int command_trust(char ***argv);
int command_review(char ***argv);
int command_gate(char ***argv);
int command_scan(char ***argv);
int command_doctor(char ***argv);
int command_selftest(char ***argv);
