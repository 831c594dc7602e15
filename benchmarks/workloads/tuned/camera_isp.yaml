# A camera pipeline for 4K Bayer video. Each band of lines is cut into four strips with a side halo, corrected,
# demosaiced to RGBX, and joined into lines again. The kernels' cycles are estimates.
description: Raw correction and demosaicing of 4K video at 60 frames a second, in four strips
params:
  width: 3840
  strips: 4
  lines: 2                # one row of Bayer cells
  halo: 4                 # pixels on each side
  strip: $(width / strips)
  wide: $(strip + 2 * halo)
sources:
  sensor: {dtype: uint16, width: 64, clock: 300 MHz, sample_rate: 594 MSa/s, fifo_depth: 32}
buffers:
  raw: {dtype: uint16, shape: [$width, $lines], num_buffers: 2}
  rgb: {dtype: uint32, shape: [$width, $lines], num_buffers: 2}
sinks:
  video: {dtype: uint32, width: 128, clock: 300 MHz}
connections:
  - {from: sensor, to: raw}
  - {from: rgb, to: video}
expect:
  - {at: video, min_mb_per_s: 2300, max_latency: 60 us}
  - at: video
    same_as: "demosaic*.out[0]"
    rearrange: "(y x) -> (y s x)"
    axes: {y: $lines, s: $strips, x: $strip}
    select: {s: "*"}
repeat:
  - for: {s: $strips}
    kernels:
      correct$s:          # black level, lens shading and dead pixels
        cycles: 2600
        inputs: [{dtype: uint16, size: $(wide * lines)}]
        outputs: [{dtype: uint16, size: $(wide * lines)}]
      demosaic$s:         # sees the bands above and below
        cycles: 9000
        inputs: [{dtype: uint16, size: $(wide * lines), window: 3}]
        outputs: [{dtype: uint32, size: $(strip * lines), origins: new}]
    connections:
      - from: raw.out[$s]
        to: correct$s
        read: {tiling_dimension: [$wide, $lines], offset: [$(s * strip - halo), 0]}
      - {from: correct$s, to: demosaic$s}
      - from: demosaic$s
        to: rgb.in[$s]
        write: {tiling_dimension: [$strip, $lines], offset: [$(s * strip), 0]}
    expect:
      - {at: "demosaic$s.in[0]", same_as: "raw.out[$s]"}
