"""Pictures in, and patches sampled from them."""
