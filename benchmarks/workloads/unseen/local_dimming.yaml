# Local dimming for a 1080p60 display with a mini-LED backlight: each zone's level is measured, and its pixels are
# brightened to make up for it. The kernels' cycles are estimates.
description: Backlight levels and pixel compensation for 32 x 45 zones, on four cores that share each band of rows
params: {W: 1920, w: 60, h: 24, cores: 4, zones: $(W / w / cores)}
sources:
  video: {dtype: uint32, width: 64, clock: 148.5 MHz, sample_rate: 124.416 MSa/s, fifo_depth: 64}
buffers:
  band: {dtype: uint32, shape: [$W, $h], num_buffers: 2}
  raster: {dtype: uint32, shape: [$W, $h], num_buffers: 2}
  levels: {dtype: uint32, shape: [$(W / w), 45], num_buffers: 2}
sinks:
  panel: {dtype: uint32, width: 64, clock: 148.5 MHz}
  leds: {dtype: uint32, clock: 100 MHz}
connections:
  - {from: video, to: band}
  - {from: raster, to: panel}
  - {from: levels, to: leds, read: {rearrange: "row column -> column row"}}     # a driver serves one column
expect:
  - {at: panel, min_mb_per_s: 495}
  - at: "dim*.in[0]"
    same_as: video
    rearrange: "y (k zone x) -> zone y x"
    axes: {y: $h, k: $cores, zone: $zones, x: $w}
    halo: {x: 8}
    select: {k: "*"}
  - at: panel
    same_as: "dim*.out[0]"
    rearrange: "zone y x -> y k zone x"
    axes: {y: $h, k: $cores, zone: $zones, x: $w}
    select: {k: "*"}
  - at: leds
    same_as: "dim*.out[1]"
    rearrange: "row zone -> k zone row"
    axes: {row: 45, k: $cores, zone: $zones}
    select: {k: "*"}
repeat:
  - for: {k: $cores}
    kernels:
      dim$k:
        cycles: 30000
        inputs: [{dtype: uint32, size: $((w + 16) * h)}]
        outputs: [{dtype: uint32, size: $(w * h), origins: new}, {dtype: uint32, kind: stream, origins: new}]
    connections:
      - from: band.out[$k]
        to: dim$k
        read:
          tiling_dimension: [$(w + 16), $h]
          offset: [$(k * zones * w - 8), 0]
          tile_traversal: [{dimension: 0, stride: $w, wrap: $zones}]
      - from: dim$k.out[0]
        to: raster.in[$k]
        write:
          tiling_dimension: [$w, $h]
          offset: [$(k * zones * w), 0]
          tile_traversal: [{dimension: 0, stride: $w, wrap: $zones}]
      - {from: "dim$k.out[1]", to: "levels.in[$k]", write: {tiling_dimension: [$zones, 45], offset: [$(k * zones), 0]}}
