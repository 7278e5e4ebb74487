run_components = [edge_client_dep, forge_client_dep, gate_client_dep, isolation_dep,
  reader_client_dep, sandbox_dep, text_client_dep, vault_client_dep, workspace_dep, dependency('threads')]
run_dep = declare_dependency(
  link_with: static_library('run',
    'cleanup.c', 'delivery.c', 'harvest.c', 'interior.c', 'output_log.c', 'record.c', 'run.c',
    'judgement.c', 'kept.c', 'upstreams.c',
    'java_keystore.c', 'trust_stores.c', 'wiring.c',
    'approval.c', 'artifacts.c', 'connection.c', 'desk.c', 'renewal.c', 'stored.c',
    'api_writes.c', 'clerk.c', 'control.c', 'door_push.c', 'lease.c', 'mirror.c', 'outlet.c', 'parts.c',
    'ledger.c', 'publication.c', 'publisher.c', 'pull_text.c', 'stage.c',
    'review.c', 'review_agent.c', 'review_subject.c', embed.process('../../data/review-schema.json'),
    'booth.c', 'cache.c', 'setup.c', 'warm_list.c', embed.process('../../data/setup-inputs.txt'),
    'history.c', 'sequel.c', 'thread.c', 'thread_exec.c', 'thread_files.c', 'thread_host.c',
    'assembly.c', 'holds.c', 'base_policy.c', 'gate_settings.c', 'trust_store.c',
    'run_policy.c', 'state.c', 'streams.c', 'supervise.c',
    'closing.c', 'export.c', 'export_path.c', 'full_disk.c', 'recovery.c', 'run_secrets.c', 'tree_copy.c', 'worktree_rescue.c',
    'oci_layout.c', 'root_store.c',
    dependencies: run_components),
  dependencies: run_components)
