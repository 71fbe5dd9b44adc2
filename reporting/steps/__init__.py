"""Files in, files out: what the workflow's rules run, and what happens before and after them."""
