description: Radio rates, clocks with no simple ratio, and a last lane that is not full
speed_grade: -1M
interleave:
  instances: 37
  sample_rate: 61.44 MSa/s
  dtype: cint16
  points: 512
  plio_width: 64
  pl_clock: 307.2 MHz
  theta: 5
  batch: 2
  kernel_interleave: 5
  unused: 3
  kernel: {function: fft, cycles_per_instance: 700}
