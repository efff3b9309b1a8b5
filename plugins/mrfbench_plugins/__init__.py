"""The built-in families, samplers and learners. They use only the public names of mrfbench."""
