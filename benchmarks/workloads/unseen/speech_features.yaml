# The front end of a speech recognition server: recorded clips are cut into overlapping frames, and become log-mel
# features that are stored band by band. The kernels' cycles are estimates.
description: Log-mel features of 16 kHz speech on three lanes, with 25 ms frames every 10 ms
params: {lanes: 3, frame: 400, hop: 160, frames: 64, batch: 8, mels: 80, clip: $(hop * (frames - 1) + frame)}
external_memory: {bandwidth: 12 GB/s}
repeat:
  - for: {i: $lanes}
    sources:
      pcm$i: {dtype: int16, interface: gmio}
    buffers:
      clip$i: {dtype: int16, shape: [$clip], num_buffers: 2}
      features$i: {dtype: float, shape: [$mels, $frames], num_buffers: 2}
    kernels:
      taper$i:            # pre-emphasis and a Hann window, filled up to 512 points
        cycles: 900
        inputs: [{dtype: int16, size: $(batch * frame)}]
        outputs: [{dtype: int16, size: $(batch * 512), origins: new}]
      power$i:
        cycles: 5600
        inputs: [{dtype: int16, size: $(batch * 512)}]
        outputs: [{dtype: int32, size: $(batch * 256), origins: new}]
      mel$i:
        cycles: 4200
        inputs: [{dtype: int32, size: $(batch * 256)}]
        outputs: [{dtype: float, size: $(batch * mels), origins: new}]
    sinks:
      logmel$i: {dtype: float, interface: gmio}
    connections:
      - {from: pcm$i, to: clip$i}
      - from: clip$i
        to: taper$i
        read: {tiling_dimension: [$frame], tile_traversal: [{dimension: 0, stride: $hop, wrap: $frames}]}
      - {from: taper$i, to: power$i}
      - {from: power$i, to: mel$i}
      - {from: mel$i, to: features$i}
      - {from: features$i, to: logmel$i, read: {rearrange: "frame band -> band frame"}}
    expect:
      - {at: taper$i, contiguous: $frame, hop: $hop, frame: $clip}
      - {at: logmel$i, same_as: "mel$i.out[0]", transposed: [$frames, $mels], min_mb_per_s: 400}
