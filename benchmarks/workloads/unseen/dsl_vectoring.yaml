# Crosstalk cancellation in a G.fast cabinet: each symbol's tones from eight copper lines are regrouped by tone, and
# four cores precode a quarter of the band each. The kernels' cycles are estimates.
description: A G.fast vectoring precoder for eight lines of 2048 tones, at 48,000 symbols a second
params: {lines: 8, tones: 2048, cores: 4, band: $(tones / cores), call: 128, vec: 8}
sources:
  mapper: {dtype: cint16, width: 128, clock: 250 MHz, sample_rate: 786.432 MSa/s, fifo_depth: 32}
buffers:
  symbol: {dtype: cint16, shape: [$tones, $lines], num_buffers: 2}
  line_out: {dtype: cint16, shape: [$tones, $lines], num_buffers: 2}
sinks:
  modulator: {dtype: cint16, width: 128, clock: 250 MHz}
connections:
  - {from: mapper, to: symbol}
  - {from: line_out, to: modulator}
expect:
  - at: "precode*.in[0]"
    same_as: mapper
    rearrange: "line core t v -> t line v"
    axes: {line: $lines, core: $cores, t: $(band / vec), v: $vec}
    select: {core: "*"}
  - {at: modulator, same_as: mapper, max_latency: 62 us}
repeat:
  - for: {c: $cores}
    buffers:
      matrices$c: {dtype: int8, shape: [$(2 * lines * lines), $band], initial_value: 1}
    kernels:
      precode$c:
        cycles: 2400
        inputs: [{dtype: cint16, size: $(lines * call)}, {dtype: int8, size: $(2 * lines * lines * call)}]
        outputs: [{dtype: cint16, size: $(lines * call)}]
    connections:
      - from: symbol.out[$c]
        to: precode$c.in[0]
        read: &by_tone
          tiling_dimension: [$vec, $lines]
          offset: [$(c * band), 0]
          tile_traversal: [{dimension: 0, stride: $vec, wrap: $(band / vec)}]
      - {from: matrices$c, to: "precode$c.in[1]"}
      - {from: precode$c, to: "line_out.in[$c]", write: *by_tone}
