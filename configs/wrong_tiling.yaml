# One lane of the θ-fold. The buffer is written row by row (sample n of all 8 instances), and the kernel needs columns.
description: Fails its order check, because a legal read tiling mixes two instances
sources:
  din: {dtype: cint16, width: 64, clock: 500 MHz, instances: 8, sample_rate: 125 MSa/s}
buffers:
  mem: {dtype: cint16, shape: [2, 4, 1024], num_buffers: 2}
kernels:
  fft:
    function: fft
    points: 1024
    cycles: 2400
    inputs: [{dtype: cint16, size: 2048}]
    outputs: [{dtype: cint16, size: 2048}]
sinks:
  dout: {dtype: cint16, width: 64, clock: 500 MHz}
connections:
  - {from: din, to: mem}
  - name: columns
    from: mem
    to: fft
    # A tile two samples wide takes both instances of a beat, so they reach the kernel interleaved. The right tiling is
    #   tiling_dimension: [1, 1, 1024]
    #   tile_traversal: [{dimension: 0, stride: 1, wrap: 2}, {dimension: 1, stride: 1, wrap: 4}]
    read:
      buffer_dimension: [2, 4, 1024]
      tiling_dimension: [2, 1, 1024]
      tile_traversal: [{dimension: 1, stride: 1, wrap: 4}]
  - {from: fft, to: dout}
expect:
  - {at: "fft.in[0]", contiguous: 1024}
