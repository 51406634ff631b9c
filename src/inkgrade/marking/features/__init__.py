"""Features that compare a text answer with the key and with the other answers of the class."""
