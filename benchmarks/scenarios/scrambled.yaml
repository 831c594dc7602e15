description: Fails its order check, because the read leaves the instances interleaved
sources:
  din: {dtype: cint16, width: 64, clock: 250 MHz, instances: 4, sample_rate: 125 MSa/s}
buffers:
  mem: {dtype: cint16, shape: [4, 256], num_buffers: 2}
sinks:
  dout: {dtype: cint16, width: 64, clock: 500 MHz}
connections:
  - {from: din, to: mem}
  - {from: mem, to: dout}
expect:
  - {at: dout, contiguous: 256}
