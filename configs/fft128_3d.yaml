# The θ-fold with a [2, 4, 1024] buffer: each lane feeds four kernels, two instances each.
# 1200 cycles per instance is a fit. AMD's tutorial on FFTs for many instances gives no cycle count, only that its
# kernels are busy under 25% of the time in the 3D design and over 90% in the 4D one.
description: 128 FFTs of 1024 points at 125 MSa/s each, with 3D buffers and 64 kernels
interleave:
  instances: 128
  sample_rate: 125 MSa/s
  dtype: cint16
  points: 1024
  plio_width: 64
  pl_clock: 500 MHz
  theta: 4                # beats in a sample period: 8 instances a lane, 16 lanes
  batch: 2                # instances in a kernel call
  kernel_interleave: 1    # calls of a kernel in an iteration
  kernel: {function: fft, cycles_per_instance: 1200}
