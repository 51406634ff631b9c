"""Printed forms for collecting handwriting: generate them, and extract the cells of their scans."""
