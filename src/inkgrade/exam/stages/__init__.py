"""The pipeline's stages after reading: bundle splitting, answer extraction, scoring and totals."""
