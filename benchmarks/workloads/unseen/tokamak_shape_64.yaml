# Plasma shape control in a tokamak: four samples of 64 magnetic probes are filtered by sector, and the joined result
# drives an equilibrium estimate and the coil controller. The kernels' cycles are estimates.
description: Filters 64 magnetic probes in four sectors, and computes coil commands for every scan
params: {sectors: 4, probes: 16, over: 4, block: {dtype: float, size: 64}}
sources:
  magnetics:
    {dtype: int32, width: 64, clock: 125 MHz, instances: $(sectors * probes), sample_rate: 2 MSa/s, fifo_depth: 8}
buffers:
  scans: {dtype: int32, shape: [$(sectors * probes), $over], num_buffers: 2}
  fields: {dtype: float, shape: [$(sectors * probes), $over], num_buffers: 2}
kernels:
  equilibrium: {cycles: 420, inputs: [$block], outputs: [{dtype: float, size: 64, origins: new}]}
  control: {cycles: 330, inputs: [$block], outputs: [{dtype: float, size: 64, origins: new}]}
sinks:
  coils: {dtype: float, width: 64, clock: 125 MHz}
connections:
  - {from: magnetics, to: scans}
  - {from: fields, to: equilibrium}
  - {from: equilibrium, to: control}
  - {from: control, to: coils}
expect:
  - {at: "integrate*.in[0]", contiguous: $over}
  - {at: equilibrium, same_as: magnetics}
  - {at: coils, max_latency: 8 us}
repeat:
  - for: {s: $sectors}
    kernels:
      integrate$s: {cycles: 600, inputs: [{dtype: int32, size: 64}], outputs: [$block]}
    connections:
      - from: scans.out[$s]
        to: integrate$s
        read: &by_probe
          tiling_dimension: [1, $over]
          offset: [$(s * probes), 0]
          tile_traversal: [{dimension: 0, stride: 1, wrap: $probes}]
      - {from: integrate$s, to: "fields.in[$s]", write: *by_probe}
