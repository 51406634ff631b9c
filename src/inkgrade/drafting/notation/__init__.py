"""How papers write labels, marks and instructions, in English, Telugu and Pashto."""
