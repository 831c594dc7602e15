# An active sonar correlates each ping's echoes in 12 beams with five Doppler replicas by overlap-save: one forward
# transform is broadcast to five correlators. The kernels' cycles are estimates.
description: Overlap-save matched filters for 12 sonar beams and five Doppler replicas
params: {beams: 12, N: 1024, hop: 768, blocks: 5, replicas: 5, ping: $(N + (blocks - 1) * hop)}
device: xcve2302
sources:
  echo:
    dtype: cint16
    clock: 100 MHz
    instances: $beams
    sample_rate: 1 MSa/s
    bursts: {samples: $ping, period: 5 ms}
buffers:
  record: {dtype: cint16, shape: [$beams, $ping], num_buffers: 2}
  spectra: {dtype: cint16, shape: [$N, $replicas], initial_value: 1}
  ambiguity: {dtype: int32, shape: [$replicas, $hop], num_buffers: 2}
kernels:
  forward:
    function: fft
    cycles: 3600
    inputs: [{dtype: cint16, size: $N}]
    outputs: [{dtype: cint32, size: $N, origins: keep}]
sinks:
  power: {dtype: int32, width: 64, clock: 200 MHz}
connections:
  - {from: echo, to: record}
  - from: record
    to: forward
    read:
      tiling_dimension: [1, $N]
      tile_traversal: [{dimension: 1, stride: $hop, wrap: $blocks}, {dimension: 0, stride: 1, wrap: $beams}]
  - {from: ambiguity, to: power}
expect:
  - {at: forward, contiguous: $N, hop: $hop, frame: $ping}
  - at: power
    same_as: "correlate*.out[0]"
    rearrange: "range -> (range doppler)"
    axes: {range: $hop, doppler: $replicas}
    select: {doppler: "*"}
repeat:
  - for: {d: $replicas}
    kernels:
      correlate$d:        # product, inverse transform and power
        cycles: 6400
        inputs: [{dtype: cint32, size: $N}, {dtype: cint16, size: $N}]
        outputs: [{dtype: int32, size: $hop, origins: new}]
    connections:
      - {from: forward, to: "correlate$d.in[0]"}
      - {from: "spectra.out[$d]", to: "correlate$d.in[1]", read: {tiling_dimension: [$N, 1], offset: [0, $d]}}
      - {from: correlate$d, to: "ambiguity.in[$d]", write: {tiling_dimension: [1, $hop], offset: [$d, 0]}}
