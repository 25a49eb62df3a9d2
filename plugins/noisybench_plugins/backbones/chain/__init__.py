"""The linear-chain CRF: features, kernels and training."""
