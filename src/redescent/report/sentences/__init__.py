"""Every sentence that states a result. These modules word statistics, and compute none."""
