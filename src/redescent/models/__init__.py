"""What is fitted: networks described as data, and models that need no training loop."""
