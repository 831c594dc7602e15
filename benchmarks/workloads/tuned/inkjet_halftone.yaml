# A single-pass inkjet press sharpens and halftones four inks, whose lines arrive in turn, and sends each print bar its
# drops head by head. The kernels' cycles are estimates.
description: Sharpens and halftones CMYK lines to two bits a drop, for four print bars
params: {W: 8192, inks: 4, rows: 4, heads: 4, w: $(W / heads), edge: 4}
aie_clock: 1 GHz
sources:
  raster: {dtype: uint8, width: 64, clock: 200 MHz, sample_rate: 1280 MSa/s, fifo_depth: 64}
buffers:
  band: {dtype: uint8, shape: [$W, $inks, $rows], num_buffers: 2}
connections:
  - {from: raster, to: band}
repeat:
  - for: {k: $inks}
    buffers:
      drops$k: {dtype: uint8, shape: [$(W / 4), $rows], num_buffers: 2}
    kernels:
      sharpen$k:
        cycles: 5200
        inputs: [{dtype: uint8, size: $((w + 2 * edge) * rows)}]
        outputs: [{dtype: uint8, size: $(w * rows), origins: new}]
      screen$k:
        cycles: 19000
        inputs: [{dtype: uint8, size: $(w * rows)}]
        outputs: [{dtype: uint8, size: $(w * rows / 4), origins: new}]
    sinks:
      bar$k: {dtype: uint8, clock: 100 MHz, stall: {every: 128, cycles: 40}}
    connections:
      - from: band.out[$k]
        to: sharpen$k
        read:
          tiling_dimension: [$(w + 2 * edge), 1, $rows]
          offset: [$(-edge), $k, 0]
          tile_traversal: [{dimension: 0, stride: $w, wrap: $heads}]
      - {from: sharpen$k, to: screen$k}
      - from: screen$k
        to: drops$k
        write: {tiling_dimension: [$(w / 4), $rows], tile_traversal: [{dimension: 0, stride: $(w / 4), wrap: $heads}]}
      - {from: drops$k, to: bar$k}
expect:
  - at: "sharpen*.in[0]"
    same_as: raster
    rearrange: "y ink (head x) -> head y x"
    axes: {y: $rows, ink: $inks, head: $heads, x: $w}
    select: {ink: "*"}
    halo: {x: $edge}
  - at: "bar*"
    same_as: "screen*.out[0]"
    rearrange: "(head y x) -> (y head x)"
    axes: {head: $heads, y: $rows, x: $(w / 4)}
