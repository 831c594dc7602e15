# Colour-flow ultrasound: each lane gathers an ensemble of pulses for two receive lines, removes the wall echo and
# estimates the flow in each depth gate. The kernels' cycles are estimates.
description: Wall filter and autocorrelation for eight ultrasound lines, over ensembles of twelve pulses
params: {lanes: 4, lines: 2, gates: 1024, pulses: 12, zone: 256}
repeat:
  - for: {i: $lanes}
    sources:
      iq$i:
        dtype: cint16
        clock: 160 MHz
        instances: $lines
        sample_rate: 20 MSa/s
        bursts: {samples: $gates, period: 64 us}
    buffers:
      ensemble$i: {dtype: cint16, shape: [$lines, $gates, $pulses], num_buffers: 2}
    kernels:
      wall$i:
        cycles: 9800
        inputs: [{dtype: cint16, size: $(zone * pulses)}]
        outputs: [{dtype: cint16, size: $(zone * pulses)}]
      flow$i:             # power and lag-one correlation for each gate
        cycles: 4200
        inputs: [{dtype: cint16, size: $(zone * pulses)}]
        outputs: [{dtype: int32, size: $(zone * 3), origins: new}]
    sinks:
      colour$i: {dtype: int32, clock: 160 MHz}
    connections:
      - {from: iq$i, to: ensemble$i}
      - from: ensemble$i
        to: wall$i
        read:
          tiling_dimension: [1, $zone, $pulses]
          tile_traversal:
            - {dimension: 1, stride: $zone, wrap: $(gates / zone)}
            - {dimension: 0, stride: 1, wrap: $lines}
      - {from: wall$i, to: flow$i}
      - {from: flow$i, to: colour$i}
expect:
  - at: "flow*.in[0]"
    same_as: "iq*"
    rearrange: "(pulse zone gate line) -> (line zone pulse gate)"
    axes: {pulse: $pulses, zone: $(gates / zone), gate: $zone, line: $lines}
  - {at: "colour*", same_as: "flow*.out[0]", max_latency: 1 ms}
