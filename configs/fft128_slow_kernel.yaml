# fft128_4d with a slower kernel. A lane brings 8 blocks every 10,240 array cycles, and 8 x 1350 is more than that.
description: Fails its budget, because the 4D design's kernels are too slow
interleave:
  instances: 128
  sample_rate: 125 MSa/s
  dtype: cint16
  points: 1024
  plio_width: 64
  pl_clock: 500 MHz
  theta: 4                # beats in a sample period: 8 instances a lane, 16 lanes
  batch: 2                # instances in a kernel call
  kernel_interleave: 4    # calls of a kernel in an iteration
  kernel: {function: fft, cycles_per_instance: 1350}
