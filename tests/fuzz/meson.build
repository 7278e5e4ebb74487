# libFuzzer targets. To add one, write NAME.c (see fuzz.h) and list it here; NAME.dict, if there is
# one, gives the fuzzer its words. test_fuzz.py builds them with clang and runs each.
fuzz_targets = {
  'agent_settings': {'dependencies': policy_dep},
  'captured': {'dependencies': workspace_dep},
  'config': {'dependencies': policy_dep},
  'client_hello': {'dependencies': edge_pure_dep},
  'decode': {'dependencies': gate_dep},
  'diff': {'dependencies': review_diff_dep},
  'dns': {'dependencies': edge_pure_dep},
  'edge': {
    'sources': files('edge/call.c', 'edge/peer.c', 'edge/peer_h1.c', 'edge/peer_h2.c', 'edge/rig.c'),
    'dependencies': [edge_proxy_dep, declare_dependency(
      link_args: ['-Wl,--wrap=connect,--wrap=setsockopt',
        '-Wl,--wrap=decision_log_add,--wrap=decision_log_add_outcome'])],
  },
  'graphql': {'dependencies': door_dep},
  'h1': {'sources': h1_transcript, 'dependencies': http_dep},
  'h2_head': {'dependencies': http_dep},
  'index': {'dependencies': plumbing_dep},
  'layout': {'dependencies': policy_dep},
  'link': {'dependencies': link_dep},
  'lockfile': {'dependencies': policy_dep},
  'markdown': {'dependencies': markdown_dep},
  'mcp': {'dependencies': edge_pure_dep},
  'npmrc': {'dependencies': personal_dep},
  'shell': {'dependencies': tools_dep},
  'slack': {'dependencies': slack_pure_dep},
  'pkt': {'dependencies': door_dep},
  'preview': {'dependencies': preview_fields_dep},
  'scrub': {'dependencies': base_dep},
  'syntax': {'dependencies': policy_dep},
  'paths': {'dependencies': gate_dep},
  'target': {'dependencies': http_dep},
  'terminal': {'dependencies': tty_dep},
  'transcript': {'dependencies': transcript_dep},
  'usage': {'dependencies': edge_pure_dep},
  'values': {'dependencies': base_dep},
  'websocket': {'dependencies': edge_pure_dep},
}

fuzzers = []
foreach name, parts : fuzz_targets
  fuzzers += executable('fuzz-' + name, name + '.c', 'entry.c', kwargs: parts,
    link_args: '-fsanitize=fuzzer', build_by_default: false)
endforeach
alias_target('fuzzers', fuzzers)
