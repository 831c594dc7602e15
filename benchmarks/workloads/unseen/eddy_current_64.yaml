# An eddy-current array inspects a rail: six coils at a time, with a neighbour on each side, are mixed over their four
# test frequencies and classified. The kernels' cycles are estimates.
description: Finds cracks with two eddy-current probes of 24 coils, two sweeps at a time
params: {probes: 2, coils: 24, tones: 4, sweeps: 2, patch: 6}
device: xcve2302
repeat:
  - for: {p: $probes}
    sources:
      probe$p:
        dtype: cint16
        clock: 80 MHz
        sample_rate: 40 MSa/s
        bursts: {samples: $(coils * tones), period: 4 us}
    buffers:
      scan$p: {dtype: cint16, shape: [$coils, $tones, $sweeps], num_buffers: 2}
    kernels:
      balance$p: {cycles: 380, core: rail$p, inputs: [{dtype: cint16, size: 64}], outputs: [{dtype: cint16, size: 64}]}
      mix$p: {cycles: 760, core: rail$p, inputs: [{dtype: cint16, size: 64}], outputs: [{dtype: cint16, size: 64}]}
      classify$p:
        cycles: 1750
        inputs: [{dtype: cint16, size: 64}]
        outputs: [{dtype: float, size: 64, origins: new}]
    sinks:
      flaws$p: {dtype: float, clock: 125 MHz}
    connections:
      - {from: probe$p, to: scan$p, write: {rearrange: "sweep coil tone -> sweep tone coil"}}
      - from: scan$p
        to: balance$p
        read:
          tiling_dimension: [$(patch + 2), $tones, $sweeps]
          offset: [-1, 0, 0]
          tile_traversal: [{dimension: 0, stride: $patch, wrap: $(coils / patch)}]
      - {from: balance$p, to: mix$p}
      - {from: mix$p, to: classify$p}
      - {from: classify$p, to: flaws$p}
expect:
  - at: "classify*.in[0]"
    same_as: "probe*"
    rearrange: "sweep (patch coil) tone -> patch sweep tone coil"
    axes: {sweep: $sweeps, patch: $(coils / patch), coil: $patch, tone: $tones}
    halo: {coil: 1}
  - {at: "flaws*", same_as: "classify*.out[0]", max_latency: 12 us}
