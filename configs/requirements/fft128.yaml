# A requirement for `aiesim plan`: what fft128_4d has to do, without the choices of how.
# 1200 cycles per instance is a fit; see fft128_4d.yaml.
description: 128 FFTs of 1024 points at 125 MSa/s each
interleave:
  instances: 128
  sample_rate: 125 MSa/s
  dtype: cint16
  points: 1024
  kernel: {function: fft, cycles_per_instance: 1200}
