"""Networks as plain PyTorch modules, trained as one stacked ensemble."""
