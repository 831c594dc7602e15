# Three exposures of a 1080p60 picture are merged and tone-mapped in four vertical strips, which are put side by side
# again for the display. The kernels' cycles are estimates.
description: Fuses three exposures of HD video in four strips, for a real-time display
params: {W: 1920, rows: 4, exposures: 3, strips: 4, w: $(W / strips)}
buffers:
  stack: {dtype: uint16, shape: [$W, $rows, $exposures], num_buffers: 2}
  picture: {dtype: uint16, shape: [$W, $rows], num_buffers: 3}
sinks:
  display: {dtype: uint16, clock: 148.5 MHz}
connections:
  - {from: picture, to: display}
expect:
  - at: display
    same_as: "tone*.out[0]"
    rearrange: "(y x) -> (y strip x)"
    axes: {y: $rows, strip: $strips, x: $w}
    select: {strip: "*"}
  - {at: display, max_latency: 200 us}
repeat:
  - for: {e: $exposures}
    sources:
      sensor$e: {dtype: uint16, clock: 148.5 MHz, sample_rate: 148.5 MSa/s, fifo_depth: 32, start: 0 ns}
    connections:
      - {from: sensor$e, to: "stack.in[$e]", write: {tiling_dimension: [$W, $rows, 1], offset: [0, 0, $e]}}
  - for: {s: $strips}
    kernels:
      merge$s:
        cycles: 21000
        inputs: [{dtype: uint16, size: $(w * rows * exposures)}]
        outputs: [{dtype: uint32, size: $(w * rows), origins: new}]
      tone$s:
        cycles: 30000
        inputs: [{dtype: uint32, size: $(w * rows)}]
        outputs: [{dtype: uint16, size: $(w * rows), origins: keep}]
    connections:
      - from: stack.out[$s]
        to: merge$s
        read: {tiling_dimension: [$w, $rows, $exposures], offset: [$(s * w), 0, 0]}
      - {from: merge$s, to: tone$s}
      - {from: tone$s, to: "picture.in[$s]", write: {tiling_dimension: [$w, $rows], offset: [$(s * w), 0]}}
  - for: {s: $strips, e: $exposures}
    expect:
      - at: merge$s
        same_as: sensor$e
        rearrange: "(y strip x) -> (exposure y x)"
        axes: {y: $rows, strip: $strips, x: $w, exposure: $exposures}
        select: {strip: $s, exposure: $e}
