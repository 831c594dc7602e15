description: A padded read into a sink that stalls
sources:
  din: {dtype: int32, width: 128, clock: 312.5 MHz}
buffers:
  mem: {dtype: int32, shape: [60, 30], num_buffers: 2}
sinks:
  dout: {dtype: int32, width: 128, clock: 312.5 MHz, stall: {every: 16, cycles: 3}}
connections:
  - {from: din, to: mem}
  - {from: mem, to: dout, read: {tiling_dimension: [64, 32], offset: [-2, -1]}}
expect:
  - {at: dout, same_as: din, ignore_padding: true}
