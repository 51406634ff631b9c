"""Network definitions. Submodule attribute names are stored as safetensors keys: do not rename them."""
