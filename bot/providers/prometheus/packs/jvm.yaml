# Micrometer, the Java client and OpenTelemetry each have their own names, and one server may hold all three.
name: jvm
process: true
claims:
  - (jvm|logback|hikaricp)[._].*
  - system_(cpu_count|cpu_usage|load_average_1m)
  - executor_(active|pool|completed|queue_remaining|idle|seconds|scheduled)_.*
  # Micrometer's timers of requests in progress are levels, under the names of counters.
  - .*_active_seconds_(bucket|g?count|g?sum|max|active_count|duration_sum)
signals:
  # The heap is a saw-tooth: its troughs show a leak, and its peaks show nothing.
  - &heap
    name: jvm_heap
    title: heap after collection
    kind: saturation
    bad: up
    unit: bytes
    rollup: max
    floor: 5.0e+7
    query:
      - max_over_time(jvm_gc_live_data_size_bytes[$range])
      - min_over_time(jvm_memory_used_bytes{area="heap", id!=""}[5m])
  - {<<: *heap, name: jvm_heap_client, query: 'min_over_time(jvm_memory_used_bytes{area="heap", id=""}[5m])'}
  - {<<: *heap, name: jvm_heap_simpleclient, query: 'min_over_time(jvm_memory_bytes_used{area="heap"}[5m])'}
  - <<: *heap
    name: jvm_heap_otel
    query:
      - max_over_time(jvm_memory_used_after_last_gc_bytes[$range])
      - min_over_time(jvm_memory_used_bytes{jvm_memory_type="heap"}[5m])
      - max_over_time({"jvm.memory.used_after_last_gc_bytes"}[$range])
      - max_over_time({"jvm.memory.used_after_last_gc"}[$range])
  - &gc
    name: jvm_gc
    title: time in garbage collection
    kind: saturation
    bad: up
    unit: ratio
    rollup: max
    floor: 0.03
    query: rate(jvm_gc_pause_seconds_sum[$range])
  - {<<: *gc, name: jvm_gc_client, query: 'rate(jvm_gc_collection_seconds_sum[$range])'}
  - <<: *gc
    name: jvm_gc_otel
    query:
      - rate(jvm_gc_duration_seconds_sum[$range])
      - rate({"jvm.gc.duration_seconds_sum"}[$range])
      - rate({"jvm.gc.duration_sum"}[$range])
  - &threads
    name: jvm_threads
    title: threads
    kind: saturation
    bad: up
    rollup: max
    floor: 20
    detail: true
    query: max_over_time(jvm_threads_live_threads[$range])
  - {<<: *threads, name: jvm_threads_client, query: 'max_over_time(jvm_threads_current[$range])'}
  - {<<: *threads, name: jvm_threads_otel,
     query: ['max_over_time(jvm_thread_count[$range])', 'max_over_time({"jvm.thread.count"}[$range])']}
  # The Java client has the usual `process_cpu_seconds_total`. The other two do not.
  - {name: jvm_cpu, title: CPU, kind: saturation, bad: up, unit: ratio, rollup: avg, floor: 0.1,
     query: 'avg_over_time(process_cpu_usage[$range])'}
  - {name: jvm_cpu_otel, title: CPU, kind: saturation, bad: up, unit: cores, floor: 0.05,
     query: ['rate(jvm_cpu_time_seconds_total[$range])', 'rate({"jvm.cpu.time_seconds_total"}[$range])',
             'rate({"jvm.cpu.time"}[$range])']}
  - {name: jvm_pool_waiting, title: threads waiting for a connection, kind: saturation, bad: up, floor: 1,
     query: 'avg_over_time(hikaricp_connections_pending[$range])'}
  - {name: jvm_pool_timeouts, title: timeouts waiting for a connection, kind: errors, bad: up, unit: /s, floor: 0.05,
     query: 'rate(hikaricp_connections_timeout_total[$range])'}
  - {name: jvm_error_logs, title: errors logged, kind: errors, bad: up, unit: /s, floor: 0.2, detail: true,
     query: 'rate(logback_events_total{level="error"}[$range])'}
