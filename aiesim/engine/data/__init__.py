"""What each word holds: values and origins, moved through the BDs' addresses and the kernels."""
