"""Solutions that weigh complaints: the core, the least core and the nucleolus."""
