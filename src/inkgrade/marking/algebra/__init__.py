"""Parse, evaluate and compare mathematics. No text is ever passed to `eval` or `sympify`."""
