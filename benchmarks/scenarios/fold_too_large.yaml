description: Is illegal, because a call's buffers outgrow a compute tile
interleave:
  instances: 8
  sample_rate: 125 MSa/s
  dtype: cint16
  points: 4096
  plio_width: 64
  pl_clock: 500 MHz
  theta: 4
  batch: 8
  kernel_interleave: 1
  kernel: {function: fft, cycles_per_instance: 4000}
