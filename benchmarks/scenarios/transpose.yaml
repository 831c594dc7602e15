description: A transpose in a single buffer, where writing and reading take turns
sources:
  din: {dtype: int32, width: 64, clock: 625 MHz}
buffers:
  mem: {dtype: int32, shape: [64, 48]}
sinks:
  dout: {dtype: int32, width: 64, clock: 625 MHz}
connections:
  - {from: din, to: mem}
  - from: mem
    to: dout
    read:
      tiling_dimension: [1, 48]
      tile_traversal: [{dimension: 0, stride: 1, wrap: 64}]
expect:
  - {at: dout, same_as: din, transposed: [48, 64]}
