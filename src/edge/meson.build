edge_client_dep = declare_dependency(
  link_with: static_library('edge-client', 'client.c', 'tally.c', dependencies: policy_dep),
  dependencies: policy_dep)

edge_filter = custom_target('edge-filter', output: 'edge_filter.c', capture: true,
  command: executable('edge-filter-rules', 'filter_rules.c', dependencies: filter_compile_dep))

# The parts that do no I/O, which unit tests and fuzzers drive from memory.
edge_pure_sources = files('broker.c', 'decision.c', 'dns.c', 'door_request.c', 'locked_request.c',
  'read_only.c', 'reframe.c', 'refusal.c', 'meter.c', 'usage_scan.c',
  'client_hello.c', 'mcp_message.c', 'parent.c')
edge_pure_dep = declare_dependency(
  link_with: static_library('edge-pure', edge_pure_sources, dependencies: door_dep),
  dependencies: [door_dep, edge_client_dep])

edge_libraries = [
  dependency('openssl', version: '>=3.0', include_type: 'system'),
  dependency('libevent_core', version: '>=2.1.12', include_type: 'system'),
  dependency('libnghttp2', version: '>=1.43', include_type: 'system'),
  dependency('libcares', version: '>=1.18', include_type: 'system'),
]
edge_confine_sources = [files('confine.c'), edge_filter]

# All that carries traffic, which the stateful fuzzer drives too.
edge_proxy_needs = [edge_pure_dep, coding_dep] + edge_libraries
edge_proxy_dep = declare_dependency(
  link_with: static_library('edge-proxy',
    'inner_sockets.c', 'relay.c', '../sandbox/socket_service.c',
    'agent_traffic.c', 'gateway_request.c', 'token_request.c', 'door.c', 'door_call.c', 'errands.c',
    'desk_line.c', 'held_call.c', 'mcp_servers.c',
    'authority.c', 'back_h1.c', 'dial.c', 'exchange.c', 'front_h1.c', 'inbound.c', 'journal.c',
    'link_h1.c', 'listeners.c', 'proxy.c', 'resolver.c', 'stub.c', 'system_roots.c',
    'tls.c', 'wire.c',
    'upload.c', 'back_h2.c', 'front_h2.c', 'link_h2.c', 'stream_h2.c',
    dependencies: edge_proxy_needs),
  dependencies: [edge_pure_dep] + edge_libraries)

helpers += {'postern-edge': {
  'sources': edge_confine_sources + files('main.c'),
  'dependencies': [edge_proxy_dep, confine_dep],
}}
