"""Networks trained by one compiled SIMD kernel."""
