# A welding robot follows its seam with a laser stripe: narrow columns of a camera window are smoothed and searched for
# the stripe's centre, in two halves. The kernels' cycles are estimates.
description: Laser triangulation of a weld seam, on a window of 512 x 32 pixels
params: {W: 512, H: 32, strip: 8, halves: 2, strips: $(W / halves / strip), gather: $(64 / strip)}
sources:
  camera:
    dtype: uint8
    width: 64
    clock: 125 MHz
    sample_rate: 800 MSa/s
    bursts: {samples: $(W * H), period: 25 us}
buffers:
  window: {dtype: uint8, shape: [$W, $H], num_buffers: 2}
  profile: {dtype: int32, shape: [$W], num_buffers: 2}
sinks:
  robot: {dtype: int32, clock: 125 MHz}
connections:
  - {from: camera, to: window}
  - {from: profile, to: robot}
expect:
  - at: "centre*.in[0]"
    same_as: camera
    rearrange: "y (half strip x) -> strip y x"
    axes: {y: $H, half: $halves, strip: $strips, x: $strip}
    select: {half: "*"}
  - at: robot
    same_as: "centre*.out[0]"
    rearrange: "x -> (half x)"
    axes: {half: $halves, x: $(W / halves)}
    select: {half: "*"}
  - {at: robot, max_latency: 50 us}
repeat:
  - for: {h: $halves}
    kernels:
      smooth$h: {cycles: 310, inputs: [{dtype: uint8, size: 256}], outputs: [{dtype: uint8, size: 256}]}
      centre$h:           # gathers 64 heights before it lets them go
        cycles: 640
        inputs: [{dtype: uint8, size: 256}]
        outputs: [{dtype: int32, size: 64, every: $gather, hold: $gather, origins: new}]
    connections:
      - from: window.out[$h]
        to: smooth$h
        read:
          tiling_dimension: [$strip, $H]
          offset: [$(h * W / halves), 0]
          tile_traversal: [{dimension: 0, stride: $strip, wrap: $strips}]
      - {from: smooth$h, to: centre$h}
      - from: centre$h
        to: profile.in[$h]
        write: {tiling_dimension: [$(W / halves)], offset: [$(h * W / halves)]}
