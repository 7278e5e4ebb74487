edge_client_sources = files('client.c', 'network_counts.c', 'tally.c')
edge_client_needs = [policy_dep]
edge_client_dep = declare_dependency(
  link_with: static_library('edge-client', edge_client_sources, dependencies: edge_client_needs),
  dependencies: edge_client_needs)

edge_filter = custom_target('edge-filter', output: 'edge_filter.c', capture: true,
  command: executable('edge-filter-rules', 'filter_rules.c', dependencies: filter_compile_dep))

# The parts that do no I/O, which unit tests and fuzzers drive from memory.
edge_pure_sources = files(
  'decide/broker.c', 'decide/decision.c', 'decide/door_request.c', 'decide/locked_request.c',
  'decide/read_only.c', 'decide/reframe.c', 'decide/refusal.c',
  'agent/aws_signer.c', 'agent/event_stream.c', 'agent/meter.c', 'agent/query_key.c',
  'agent/usage_scan.c',
  'back/parent.c',
  'front/dns.c',
  'intercept/mcp_message.c',
  'transport/client_hello.c',
)
edge_pure_needs = [door_dep, edge_client_dep]
edge_pure_dep = declare_dependency(
  link_with: static_library('edge-pure', edge_pure_sources, dependencies: edge_pure_needs),
  dependencies: edge_pure_needs)

openssl = dependency('openssl', version: '>=3.0', include_type: 'system')
edge_libraries = [
  openssl,
  dependency('libevent_core', version: '>=2.1.12', include_type: 'system'),
  dependency('libnghttp2', version: '>=1.43', include_type: 'system'),
  dependency('libcares', version: '>=1.18', include_type: 'system'),
]
edge_confine_sources = [files('confine.c'), edge_filter]

# The certificate authority, which the selftest's servers use too.
ca_sources = files('transport/ca.c')
ca_needs = [http_dep, openssl]
ca_dep = declare_dependency(
  link_with: static_library('ca', ca_sources, dependencies: ca_needs),
  dependencies: ca_needs)

# All that carries traffic, which the stateful fuzzer drives too.
edge_proxy_sources = files(
  'exchange.c', 'decision_log.c', 'proxy_setup.c',
  'agent/agent_traffic.c', 'agent/gateway_request.c', 'agent/token_request.c',
  'back/back_h1.c', 'back/back_h2.c', 'back/dial.c', 'back/inner_sockets.c', 'back/resolver.c',
  'back/upload.c',
  'front/dns_server.c', 'front/front_h1.c', 'front/front_h2.c', 'front/inbound.c',
  'front/listeners.c', 'front/tunnel.c',
  'intercept/approval_requests.c', 'intercept/door.c', 'intercept/door_call.c',
  'intercept/forge_requests.c', 'intercept/held_call.c', 'intercept/mcp_servers.c',
  'transport/conn_h1.c', 'transport/conn_h2.c', 'transport/stream_h2.c',
  'transport/system_roots.c', 'transport/tls.c', 'transport/wire.c',
)
edge_proxy_needs = [edge_pure_dep, ca_dep, socket_service_dep] + edge_libraries
edge_proxy_dep = declare_dependency(
  link_with: static_library('edge-proxy', edge_proxy_sources,
    dependencies: edge_proxy_needs + coding_dep),
  dependencies: edge_proxy_needs)

helpers += {'postern-edge': {
  'sources': edge_confine_sources + files('main.c'),
  'dependencies': [edge_proxy_dep, confine_dep],
}}
