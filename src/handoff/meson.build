transcript_dep = declare_dependency(
  link_with: static_library('transcript', 'claude.c', 'codex.c', 'conversation.c', 'json_lines.c',
    'transcript.c', dependencies: base_dep),
  dependencies: base_dep)

handoff_dep = declare_dependency(
  link_with: static_library('handoff', 'code.c', 'secret_scan.c', 'sessions.c', 'uncommitted.c',
    dependencies: [run_dep, transcript_dep]),
  dependencies: [run_dep, transcript_dep])
