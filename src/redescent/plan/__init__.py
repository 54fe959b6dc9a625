"""From a config to the steps that build its results."""
