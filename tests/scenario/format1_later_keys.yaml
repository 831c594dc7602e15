# The keys that format 1 gained after 0.1.0. Later releases must open this file too: add to it, and change nothing.
format: 1
pl_columns: [6, 30]
pl_register_threshold: 400 MHz
routes: shortest
buffers_per_tile: 2
external_memory: {bandwidth: 20 GB/s, write_bandwidth: 10 GB/s}
left_out: ["graph.h:9: not_equal"]
imported_from: [{file: src/graph.h, checksum: 923d70343b394191}]
sources:
  adc:
    dtype: int16
    instances: 2
    group: 2
    sample_rate: 10 MSa/s
    bursts: {samples: 64, period: 10 us}
    discards: {samples: 8, every: 64, offset: 56}
    start: 40 ns
    column: 12
  left: {dtype: int32}
  right: {dtype: int32}
  near: {dtype: int32}
buffers:
  mem: {dtype: int16, shape: [2, 2, 32], num_buffers: 2}
  state: {dtype: int32, shape: [4], num_buffers: 2, initial_value: 0, initial_fills: 1}
kernels:
  k:
    assumed_order: true
    inputs:
      - {dtype: int16, size: 64, window: 2, num_buffers: 4}
      - {dtype: int32, size: 4, skips_unwritten: true}
    outputs: [{dtype: int16, size: 64}, {dtype: int32, size: 4}]
    steps: [{ports: ["in[1]"], cycles: 10}, {ports: ["out[1]"], cycles: 20}]
sinks:
  dout: {dtype: int16}
  merged: {dtype: int32}
  far: {dtype: int32}
connections:
  - {from: adc, to: mem}
  - {from: mem, to: "k.in[0]", read: {rearrange: "(n i g) -> i n g", axes: {i: 2, g: 2}}, read_declared_at: "graph.h:20"}
  - {from: state, to: "k.in[1]", write: {order: [0, 1, 2]}, write_declared_at: "graph.h:21"}
  - {from: "k.out[1]", to: state}
  - {from: "k.out[0]", to: dout}
  - {from: left, to: merged, packet_id: 0, packet_size: 16, merge_order: 0}
  - {from: right, to: merged, packet_id: 1, packet_size: 16, merge_order: 1}
  - {from: near, to: far, packet_id: 2, packet_size: 8, shared_stream: trunk}
expect:
  - {at: "k.in[0]", contiguous: 32, hop: 16, frame: 64}
  - {at: "mem.out[0]", same_as: adc, rearrange: "(n i g) -> (i n g)", axes: {n: 32, i: 2, g: 2}}
  - {at: dout, max_latency: 50 us, latency_from: adc, latency_error: 100 ns}
  - {at: merged, same_as: left, rearrange: "n -> (k n)", axes: {k: 2, n: 16}, select: {k: 0}}
  - {at: "mem.out[0]", same_as: adc, rearrange: "(n i g) -> (i n g)", axes: {n: 32, i: 2, g: 2}, halo: {n: 1}, crop: {n: [1, 1]}}
