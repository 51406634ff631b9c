"""Synthetic handwriting: strokes are laid out and warped as vector paths, and then rasterized."""
