# The data path of a maskless lithography tool: tiles of the layout are corrected for proximity and turned into doses,
# and leave row by row for modulators that must never run dry. The kernels' cycles are estimates.
description: Proximity and dose correction for six exposure heads, with real-time outputs
params: {heads: 6, width: 2048, rows: 32, tile: 128, tiles: $(width / tile), area: $(tile * rows)}
external_memory: {bandwidth: 30 GB/s}
repeat:
  - for: {h: $heads}
    sources:
      layout$h: {dtype: uint8, interface: gmio}
    buffers:
      stripe$h: {dtype: uint8, shape: [$tile, $rows, $tiles], num_buffers: 2}
      raster$h: {dtype: uint8, shape: [$width, $rows], num_buffers: 2}
    kernels:
      proximity$h:        # a 5 x 5 filter on a tile with a border of zeros
        cycles: 2700
        inputs: [{dtype: uint8, size: $((tile + 8) * (rows + 4))}]
        outputs: [{dtype: int16, size: $area, origins: new}]
      dose$h:
        cycles: 2200
        inputs: [{dtype: int16, size: $area}]
        outputs: [{dtype: uint8, size: $area, origins: keep}]
    sinks:
      head$h: {dtype: uint8, width: 64, clock: 200 MHz, sample_rate: 1200 MSa/s, fifo_depth: 64}
    connections:
      - {from: layout$h, to: stripe$h}
      - from: stripe$h
        to: proximity$h
        read:
          tiling_dimension: [$(tile + 8), $(rows + 4), 1]
          offset: [-4, -2, 0]
          tile_traversal: [{dimension: 2, stride: 1, wrap: $tiles}]
      - {from: proximity$h, to: dose$h}
      - {from: dose$h, to: raster$h, write: {rearrange: "t y x -> y (t x)", axes: {x: $tile}}}
      - {from: raster$h, to: head$h}
    expect:
      - {at: proximity$h, same_as: layout$h, ignore_padding: true}
      - at: head$h
        same_as: proximity$h.out[0]
        rearrange: "t y x -> y t x"
        axes: {t: $tiles, y: $rows, x: $tile}
