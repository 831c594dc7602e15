# Pulse shaping for germanium gamma-ray detectors: each digitiser sends four crystals in pairs of samples, and each
# crystal has its own trapezoidal filter. The kernels' cycles are estimates.
description: Trapezoidal shaping of twelve gamma-ray detector channels at 100 MSa/s
params: {boards: 3, crystals: 4, block: 128}
repeat:
  - for: {b: $boards}
    sources:
      adc$b: {dtype: int16, width: 64, clock: 200 MHz, instances: $crystals, group: 2, sample_rate: 100 MSa/s}
    buffers:
      raw$b: {dtype: int16, shape: [2, $crystals, $(block / 2)], num_buffers: 2}
      shaped$b: {dtype: int16, shape: [$block, $crystals], num_buffers: 2}
    sinks:
      peaks$b: {dtype: int16, width: 64, clock: 250 MHz}
    connections:
      - {from: adc$b, to: raw$b}
      - {from: shaped$b, to: peaks$b}
    expect:
      - at: peaks$b
        same_as: adc$b
        rearrange: "(pair crystal n) -> (crystal pair n)"
        axes: {pair: $(block / 2), crystal: $crystals, n: 2}
        max_latency: 4 us
    repeat:
      - for: {c: $crystals}
        kernels:
          shape$(b)_$c:
            cycles: 980
            inputs: [{dtype: int16, size: $block, margin: 64}]
            outputs: [{dtype: int16, size: $block}]
        connections:
          - from: raw$b.out[$c]
            to: shape$(b)_$c
            read: {tiling_dimension: [2, 1, $(block / 2)], offset: [0, $c, 0]}
          - {from: shape$(b)_$c, to: "shaped$b.in[$c]", write: {tiling_dimension: [$block, 1], offset: [0, $c]}}
        expect:
          - {at: shape$(b)_$c, contiguous: $block}
