"""What `redescent init` writes, and what it says."""
