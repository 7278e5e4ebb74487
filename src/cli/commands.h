/* The entry points of the subcommands of `postern`, which the table in main.c calls. They are
 * defined in the cmd_*.c files: those in runs/ start runs or act on them, and those in tools/ do
 * the rest.
 *
 * Each function gets the address of a NULL-terminated argument list whose first word is the
 * subcommand's name, and may remove the options from that list as it parses them. It prints its own
 * errors, and returns the exit status of the program. */
#pragma once

#include "term/command.h"

int command_run(char ***argv);
/* `postern [OPTION...] claude [ARG...]` and its kin. The list is the whole command line. */
int command_agent(char ***argv);
int command_resume(char ***argv);
int command_thread(char ***argv);
int command_repo(char ***argv);
int command_gc(char ***argv);
int command_ls(char ***argv);
int command_show(char ***argv);
int command_log(char ***argv);
int command_diff(char ***argv);
int command_apply(char ***argv);
int command_export(char ***argv);
int command_sync(char ***argv);
int command_undo(char ***argv);
int command_publish(char ***argv);
int command_credential(char ***argv);
int command_recover(char ***argv);
int command_rm(char ***argv);
int command_connection(char ***argv);
int command_secret(char ***argv);
int command_mcp(char ***argv);
int command_allow(char ***argv);
int command_approve(char ***argv);
int command_deny(char ***argv);
int command_policy(char ***argv);
int command_trust(char ***argv);
int command_review(char ***argv);
int command_gate(char ***argv);
int command_scan(char ***argv);
int command_doctor(char ***argv);
int command_selftest(char ***argv);
