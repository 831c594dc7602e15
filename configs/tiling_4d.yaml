# The 4D example of AMD's tutorial on tiling parameters. Each sample's value is its place in the input, so the output
# shows the order: 0 1 2 3, 64 65 66 67, ... To see it as the tutorial prints it:
#   aiesim run tiling_4d --out out && aiesim show out/dout.txt 4D 4 4 4 4 0
description: Reads a 4 x 4 x 4 x 4 buffer in tiles that span its first and last dimensions
iterations: 1
sources:
  din: {dtype: int32, data: ramp}
buffers:
  mem: {dtype: int32, shape: [4, 4, 4, 4]}
sinks:
  dout: {dtype: int32}
connections:
  - {from: din, to: mem}
  - name: tiles
    from: mem
    to: dout
    read:
      buffer_dimension: [4, 4, 4, 4]
      tiling_dimension: [4, 1, 1, 4]
      offset: [0, 0, 0, 0]
      tile_traversal: [{dimension: 2, stride: 1, wrap: 4}, {dimension: 1, stride: 1, wrap: 4}]
