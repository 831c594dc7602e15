description: From external memory through a memory tile and a stream kernel, and back
sources:
  din: {dtype: int16, interface: gmio, bandwidth: 3 GB/s, latency: 300 ns}
buffers:
  mem: {dtype: int16, shape: [2048], num_buffers: 2}
kernels:
  scale:
    cycles: 1100
    inputs: [{dtype: int16, size: 2048, kind: stream}]
    outputs: [{dtype: int16, size: 2048, kind: stream}]
sinks:
  dout: {dtype: int16, interface: gmio, bandwidth: 3.5 GB/s}
connections:
  - {from: din, to: mem}
  - {from: mem, to: scale}
  - {from: scale, to: dout}
expect:
  - {at: dout, same_as: din, min_mb_per_s: 2500}
