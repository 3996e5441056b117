"""Whether a carrier holds on photos of ordinary shapes, through the loaders that owners use."""
