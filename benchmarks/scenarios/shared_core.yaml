description: Small kernel buffers, with two kernels that take turns on one core
sources:
  din: {dtype: cint16, width: 32, clock: 400 MHz, sample_rate: 200 MSa/s}
kernels:
  window: {cycles: 120, core: one, inputs: [{dtype: cint16, size: 64}], outputs: [{dtype: cint16, size: 64}]}
  filter: {cycles: 180, core: one, inputs: [{dtype: cint16, size: 64}], outputs: [{dtype: cint16, size: 64}]}
sinks:
  dout: {dtype: cint16, width: 32, clock: 400 MHz}
connections:
  - {from: din, to: window}
  - {from: window, to: filter}
  - {from: filter, to: dout}
expect:
  - {at: dout, same_as: din}
