# The semantic conventions' names as Prometheus stores them: the stable ones, then those from before.
name: opentelemetry
claims: ['(http|rpc)[._](server|client)[._](request|response)[._](body[._])?size.*', traces_service_graph_.*]
requests:
  - {name: http_server, duration: http_server_request_duration_seconds}
  - {name: http_server_ms, duration: http_server_duration_milliseconds, unit: ms}
  - {name: rpc_server, title: RPC, duration: rpc_server_call_duration_seconds}
  - {name: rpc_server_ms, title: RPC, duration: rpc_server_duration_milliseconds, unit: ms}
  # Stores that keep the dots, with and without the unit.
  - {name: http.server, duration: http.server.request.duration}
  - {name: http.server_s, duration: http.server.request.duration_seconds}
  - {name: http.server.old, duration: http.server.duration, unit: ms}
  - {name: rpc.server, title: RPC, duration: rpc.server.call.duration}
  - {name: rpc.server_s, title: RPC, duration: rpc.server.call.duration_seconds}
  - {name: rpc.server.old, title: RPC, duration: rpc.server.duration, unit: ms}
  - {name: grpc_server, title: gRPC, count: grpc_server_handled_total, duration: grpc_server_handling_seconds}
  - name: service_graph
    count: traces_service_graph_request_total
    duration: traces_service_graph_request_client_seconds
    component: server
    caller: client
signals:
  - name: service_graph:error_ratio
    title: errors
    kind: errors
    bad: up
    unit: ratio
    query: rate(traces_service_graph_request_failed_total[$range])
    per: rate(traces_service_graph_request_total[$range])
    traffic: service_graph:rate
    component: server
    caller: client
calls:
  - {query: traces_service_graph_request_total, component: server, caller: client}
