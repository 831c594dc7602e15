description: The θ-fold with 4D buffers, three lanes to a memory tile
interleave:
  instances: 128
  sample_rate: 125 MSa/s
  dtype: cint16
  points: 1024
  plio_width: 64
  pl_clock: 500 MHz
  theta: 4
  batch: 2
  kernel_interleave: 4
  kernel: {function: fft, cycles_per_instance: 1200}
