description: Deadlocks, because one branch of a broadcast waits for the other's result
sources:
  din: {dtype: int32, width: 64, clock: 500 MHz}
kernels:
  total:
    cycles: 300
    inputs: [{dtype: int32, size: 256}]
    outputs: [{dtype: int32, size: 8, every: 8, at_call: 7}]
  divide:
    cycles: 300
    inputs: [{dtype: int32, size: 256}, {dtype: int32, size: 8, every: 8}]
    outputs: [{dtype: int32, size: 256}]
sinks:
  dout: {dtype: int32, width: 64, clock: 500 MHz}
connections:
  - {from: din, to: total}
  - {from: din, to: "divide.in[0]"}
  - {from: total, to: "divide.in[1]"}
  - {from: divide, to: dout}
