# Every key of format 1. Users keep files like this one, so later releases must open it: add to it, and change nothing.
format: 1
description: Every key of format 1, at $$0
device: xcve2802
speed_grade: -2M
aie_clock: 1 GHz
iterations: 3
timing: {lock_cycles: 2}
params: {N: 64, half: $(N / 2)}
interleave:
  instances: 7
  unused: 1
  sample_rate: 125 MSa/s
  dtype: cint16
  points: $N
  plio_width: 64
  pl_clock: 500 MHz
  theta: 4
  batch: 2
  kernel_interleave: 2
  kernel: {function: fft, cycles_per_instance: 50}
sources:
  live: {dtype: int32, width: 128, clock: 250 MHz, instances: 4, unused: 1, sample_rate: 10 MSa/s, fifo_depth: 32, data: ramp}
  stored: {dtype: int32, interface: gmio, bandwidth: 2 GB/s, latency: 150 ns, file: data/in.txt, hex: true}
buffers:
  mem:
    dtype: int32
    shape: [8, 8]
    num_buffers: 2
    repetition_count: 1
    initial_value: -1
    tile: [3, 1]
    address: 4096
    banks: linear
    declared_at: graph.h:12
  table: {dtype: cfloat, shape: [2], initial_value: [1, 0, 0.5, -0.5]}
  host: {dtype: int32, shape: [$N], external: true, file: data/host.txt, bandwidth: 1.5 GB/s, latency: 0.3 us}
kernels:
  mix:
    cycles: 100
    function: copy
    repetition_count: 2
    core: first
    runtime_ratio: 0.5
    inputs:
      - {dtype: int32, size: $half, margin: 8, single_buffer: true, tile: [3, 0]}
      - {dtype: cfloat, size: 2, every: 2, at_call: 1, hold: 2, assumed: true}
      - {dtype: int32, kind: parameter}
    outputs:
      - {dtype: int32, size: $half, origins: {sizes: [4, 8], strides: [1, 4]}}
      - {dtype: cint16, size: 16, kind: cascade, origins: new}
  tail:
    cycles: 10
    function: fft
    points: 8
    tile: [4, 0]
    inputs: [{dtype: cint16, size: 16, kind: cascade}]
    outputs: [{dtype: cint16, size: 16, kind: stream, origins: keep}]
sinks:
  mixed: {dtype: int32, sample_rate: 40 MSa/s, fifo_depth: 16, format: csv}
  spectrum: {dtype: cint16, stall: {every: 8, cycles: 3}}
connections:
  - name: fill
    from: live
    to: mem
    write: {buffer_dimension: [8, 8], domain_offset: [0, 0], domain_size: [8, 8]}
    write_channel: 2
    fifo_depth: 4
  - from: mem.out[0]
    to: mix.in[0]
    read_channel: 1
    read:
      - buffer_dimension: [8, 8]
        tiling_dimension: [1, 8]
        offset: [-1, 0]
        tile_traversal: [{dimension: 0, stride: 1, wrap: 2}]
        boundary_dimension: [8, 8]
        repetition: 2
        packet_port_id: -1
        phase: 0
      - {offset: 32, sizes: [4, 6], strides: [8, 1], pad: [[0, 0], [1, 1]], buffer_length: 64}
  - {from: table, to: "mix.in[1]"}
  - {from: "mix.out[0]", to: mixed}
  - {from: "mix.out[1]", to: tail}
  - {from: tail, to: spectrum}
expect:
  - {at: "mix.in[0]", contiguous: 2, ignore_padding: true}
  - {at: mixed, same_as: "mix.in[0]", transposed: [8, 4], min_mb_per_s: 150.5, max_latency: 20 us}
  - {at: spectrum, file: data/golden.txt, tolerance: 2}
repeat:
  - for: {i: 2}
    sinks:
      copy$i: {dtype: int32}
    repeat:
      - for: {j: $(1 - i)}
        connections: [{from: stored, to: copy$j}, {from: host, to: copy$(j + 1)}]
