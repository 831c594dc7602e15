# Die-to-die wafer inspection: patches from a line-scan sensor are compared with a golden die from external memory,
# whose patches have a border for sub-pixel alignment. The kernels' cycles are estimates.
description: Compares four taps of a line-scan sensor with a golden die, patch by patch
params: {taps: 4, width: 1024, lines: 64, side: 64, patches: $(width / side), wide: $(side + 8), tall: $(lines + 4)}
external_memory: {bandwidth: 20 GB/s}
repeat:
  - for: {t: $taps}
    sources:
      tap$t: {dtype: uint8, width: 64, clock: 250 MHz, sample_rate: 1000 MSa/s, fifo_depth: 32}
    buffers:
      golden$t: {dtype: uint8, shape: [$width, $lines], external: true}
      swath$t: {dtype: uint8, shape: [$width, $lines], num_buffers: 2}
      reference$t: {dtype: uint8, shape: [$width, $lines], num_buffers: 2}
      scores$t: {dtype: uint8, shape: [$width, $lines], num_buffers: 2}
    kernels:
      compare$t:
        cycles: 3400
        inputs: [{dtype: uint8, size: $(side * lines)}, {dtype: uint8, size: $(wide * tall)}]
        outputs: [{dtype: int16, size: $(side * lines), origins: keep}]
      score$t:
        cycles: 1900
        inputs: [{dtype: int16, size: $(side * lines)}]
        outputs: [{dtype: uint8, size: $(side * lines), origins: keep}]
    sinks:
      defects$t: {dtype: uint8, width: 64, clock: 250 MHz}
    connections:
      - {from: tap$t, to: swath$t}
      - {from: golden$t, to: reference$t}
      - {from: swath$t, to: "compare$t.in[0]", read: {rearrange: "y (p x) -> p y x", axes: {x: $side}}}
      - from: reference$t
        to: compare$t.in[1]
        read:
          tiling_dimension: [$wide, $tall]
          offset: [-4, -2]
          tile_traversal: [{dimension: 0, stride: $side, wrap: $patches}]
      - {from: compare$t, to: score$t}
      - {from: score$t, to: scores$t, write: {rearrange: "p y x -> y (p x)", axes: {x: $side}}}
      - {from: scores$t, to: defects$t}
    expect:
      - at: compare$t.in[0]
        same_as: tap$t
        rearrange: "y p x -> p y x"
        axes: {y: $lines, p: $patches, x: $side}
      - {at: defects$t, same_as: tap$t}
